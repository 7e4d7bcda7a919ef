"""Empirical likelihood for weighted episodes (Karampatziakis, Langford and Mineiro, 2019).

Give each of the n logged episodes a chance q. The chances may sum to less than 1, as there are
episodes that the log has missed. Weights average 1 over all episodes, so the sum of q W is at most
1 too. The likelihood of the log is the product of the q. A bound on a mean is the least that any q
gives whose likelihood is near enough to the highest.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize_scalar
from scipy.special import stdtrit

MAX_SEARCHED, BINS = 2000, 48


class Likelihood:
    """The chances that episodes with these `weights` and `returns`, each [n], can have.

    Attributes:
        chances: [n]. The q of the highest likelihood. All are 1 / n unless the mean W is above 1.
        surprise: The logarithm of how much more likely the log is if W may average over 1.
    """

    def __init__(self, weights: ndarray, returns: ndarray, confidence: float) -> None:
        self.weights, n = weights, len(weights)
        self._group = _groups(weights, returns)
        self._sizes = np.bincount(self._group)
        self._shares, self._group_weights = self._sizes / n, self._group_means(weights)

        def gain(mix: float) -> float:
            return float(self._shares @ np.log1p(mix * (self._group_weights - 1)))

        mix = _argmax(gain, 0, 1, 1e-12) if weights.mean() > 1 + 1e-12 else 0.0
        self.chances = 1 / (n * (1 + mix * (weights - 1)))
        self.surprise = max(float(np.log1p(mix * (weights - 1)).sum()), 0.0)
        # Student's t in place of the normal's 1.96 widens the interval of a small log.
        allowed = stdtrit(n - 1, (1 + confidence) / 2) ** 2 / 2
        self._least_log_chance = -(self.surprise + allowed) / n  # the mean of log(n q)

    def least(self, y: ndarray) -> float:
        """The least sum of q y, where `y`, [n], is never negative.

        For any alpha and beta of 0 or more, let c = y + alpha + beta W. Then the sum of q y is at
        least the sum of q c, less alpha and beta. And the sum of q c is at least the geometric
        mean of n q c. So each alpha and beta gives a true bound, and we search for the best.
        """
        group_y = self._group_means(y)

        def bound(size: float, mix: float, w: ndarray, y: ndarray, shares: Any) -> float:
            """With alpha = size (1 - mix) and beta = size mix."""
            log_c = (shares * np.log(y / size + (1 - mix) + mix * w)).sum()
            return size * math.expm1(log_c + self._least_log_chance)

        def on_groups(size: float, mix: float) -> float:
            return bound(size, mix, self._group_weights, group_y, self._shares)

        def best_size(mix: float) -> float:
            return math.exp(_argmax(lambda x: on_groups(math.exp(x), mix), -20, 12, 1e-4))

        mix = _argmax(lambda mix: on_groups(best_size(mix), mix), 0, 1, 1e-6)
        return max(bound(best_size(mix), mix, self.weights, y, 1 / len(y)), 0.0)

    def _group_means(self, values: ndarray) -> ndarray:
        return np.bincount(self._group, values) / self._sizes


def _groups(weights: ndarray, returns: ndarray) -> ndarray:
    """[n]: a number for each episode, shared by similar ones, so that searching is quick."""
    if len(weights) <= MAX_SEARCHED:
        return np.arange(len(weights))
    row, column = (
        ((x - x.min()) / (np.ptp(x) or 1) * (BINS - 1)).astype(int)
        for x in (np.log(weights + 1e-4), returns)
    )
    cell = row * BINS + column
    return (np.cumsum(np.bincount(cell) > 0) - 1)[cell]


def _argmax(f: Callable[[float], float], low: float, high: float, tolerance: float) -> float:
    """Where `f`, which has one peak, is highest."""
    options = {"xatol": tolerance}
    return float(minimize_scalar(lambda x: -f(x), bounds=(low, high), options=options).x)
