"""From evidence to probabilities, by logistic regression."""

import numpy as np

from .arrays import Bools, Floats

_STEPS = 25


def sigmoid(log_odds: Floats) -> Floats:
    return np.reciprocal(1 + np.exp(-np.clip(log_odds, -60, 15)))


def log_odds(probability: Floats) -> Floats:
    bounded = np.clip(probability, 1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))


def surprise(probability: Floats, truth: Bools) -> float:
    """The mean logarithmic loss."""
    return float(np.logaddexp(0, np.where(truth, -1, 1) * log_odds(probability)).mean())


def calibrated(evidence: Floats, coefficients: Floats) -> Floats:
    """Probabilities (...) from evidence (kinds, ...). The last coefficient is the intercept."""
    return sigmoid(np.tensordot(coefficients[:-1], evidence, 1) + coefficients[-1])


def fit_calibration(
    evidence: Floats, truth: Bools, start: Floats | None = None, strength: float = 1
) -> Floats:
    """The coefficients for `calibrated`. With little to go on they stay near `start`."""
    design = np.vstack([evidence.reshape(len(evidence), truth.size), np.ones(truth.size)])
    signs = np.where(truth.ravel(), 1.0, -1.0)
    origin = np.zeros(len(design)) if start is None else start.astype(np.float64)

    def loss(at: np.ndarray) -> float:
        misfit = np.logaddexp(0, -signs * (at @ design)).sum()
        return misfit + strength / 2 * np.square(at - origin).sum()

    best, least = origin, loss(origin)
    for _ in range(_STEPS):
        probability = sigmoid(np.matmul(best, design))
        slope = design @ (probability - truth.ravel()) + strength * (best - origin)
        curvature = (design * (probability * (1 - probability))) @ design.T
        step = np.linalg.solve(curvature + strength * np.eye(len(design)), slope)
        # Newton's step overshoots where nearly every probability is 0 or 1.
        while (reached := loss(best - step)) > least and np.abs(step).max() > 1e-6:
            step /= 2
        best, least, gain = best - step, reached, least - reached
        if gain < 1e-3:
            break
    return best.astype(np.float32)
