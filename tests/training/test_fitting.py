import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from leaflens.models.decision import softmax
from leaflens.training.fitting import _solve


@pytest.mark.parametrize("sharpness", [1, 1000])
def test_the_solver_finds_what_scikit_learn_finds(sharpness):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(200, 6)) * [4, 2, 1, 1, 0.5, 0.1]
    points /= np.sqrt((points**2).sum(1).mean())
    wanted = softmax(sharpness * (points[:, :3] + rng.normal(0, 0.3, (200, 3))))
    wanted *= rng.uniform(0.5, 8, (200, 1))
    weights, bias = _solve(points, wanted, np.zeros_like(wanted), 0.1)

    # A soft target is the same as one weighted row for each class.
    rows = np.repeat(np.c_[points, np.ones(200)], 3, axis=0)
    peer = LogisticRegression(C=10, fit_intercept=False, tol=1e-10, max_iter=1000)
    peer.fit(rows, np.tile([0, 1, 2], 200), sample_weight=wanted.ravel())
    assert softmax(points @ weights.T + bias) == pytest.approx(
        peer.predict_proba(rows[::3]), abs=0.005
    )
