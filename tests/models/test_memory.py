import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leaflens.models.classifier import Classifier
from leaflens.training.fitting import fit_classifier
from leaflens.training.remembering import remember


@given(st.lists(st.integers(0, 14), min_size=1, max_size=5).filter(any), st.integers(0, 99))
def test_strangeness_is_the_distance_to_each_class_over_its_spacing(sizes, seed):
    rng = np.random.default_rng(seed)
    targets = np.repeat(np.arange(len(sizes)), sizes)
    memory = remember(rng.normal(size=(len(targets), 32)).astype(np.float32), targets)
    point = rng.normal(size=32).astype(np.float32)
    _, [likeness], [found] = memory.compare(point[None], len(sizes))
    lengths = np.linalg.norm(memory.points, axis=1) * np.linalg.norm(point)
    pairs = sorted(
        zip(1 - memory.points @ point / lengths, memory.spacing, memory.targets, strict=True)
    )
    for target, strangeness in enumerate(found):
        own = np.array([pair for pair in pairs if pair[2] == target])
        expected = np.log(own[:3, 0].mean() / own[:10, 1].mean()) if len(own) else np.inf
        assert strangeness == pytest.approx(expected, abs=1e-4)
        assert likeness[target] == pytest.approx(1 - own[:3, 0].mean() if len(own) else 0, abs=1e-4)


def test_the_remembered_photos_vote_also_after_saving():
    rng = np.random.default_rng(0)
    targets = np.arange(120) % 3
    rows = (rng.normal(size=(3, 60))[targets] + rng.normal(size=(120, 60))).astype(np.float32)
    fitted = fit_classifier(["a", "b", "c"], rows[:90], targets[:90], np.ones(90))
    silent = {"weights": 0 * fitted.weights, "bias": 0 * fitted.bias}
    evidence = Classifier.from_arrays(fitted.to_arrays() | silent).examine(rows[90:])
    assert [each.logits.argmax() for each in evidence] == targets[90:].tolist()
