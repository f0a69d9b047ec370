import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leaflens.training.remembering import remember


@given(st.lists(st.integers(0, 14), min_size=1, max_size=5).filter(any), st.integers(0, 99))
def test_strangeness_is_the_distance_to_each_class_over_its_spacing(sizes, seed):
    rng = np.random.default_rng(seed)
    targets = np.repeat(np.arange(len(sizes)), sizes)
    memory = remember(rng.normal(size=(len(targets), 32)).astype(np.float32), targets)
    point = rng.normal(size=32).astype(np.float32)
    _, [found] = memory.compare(point[None], len(sizes))
    lengths = np.linalg.norm(memory.points, axis=1) * np.linalg.norm(point)
    pairs = sorted(
        zip(1 - memory.points @ point / lengths, memory.spacing, memory.targets, strict=True)
    )
    for target, strangeness in enumerate(found):
        own = np.array([pair for pair in pairs if pair[2] == target])
        expected = np.log(own[:3, 0].mean() / own[:10, 1].mean()) if len(own) else np.inf
        assert strangeness == pytest.approx(expected, abs=1e-4)
