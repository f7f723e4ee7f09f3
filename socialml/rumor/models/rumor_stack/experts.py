"""The small learners inside `rumor_stack`. Scores are (claims, classes) throughout."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, optimize
from scipy.special import log_softmax

NEIGHBOURS = 3
_ROUNDS = 12
_LEAST_SHARE, _LEAST_NOISE = 1e-4, 0.02  # of the targets' variance


def targets_of(labels: np.ndarray) -> np.ndarray:
    classes = labels.max() + 1
    return np.eye(classes)[labels] - 1 / classes


@dataclass(frozen=True)
class Regression:
    """Kernel ridge regression, which scores held-out claims with no refit.

    See Rifkin and Lippert, "Notes on Regularized Least Squares", 2007.
    """

    targets: np.ndarray
    inverse: np.ndarray  # (K + diag(noise))⁻¹
    coefficients: np.ndarray

    @classmethod
    def fit(cls, kernel: np.ndarray, targets: np.ndarray, noise: np.ndarray) -> Self:
        """The kernel is overwritten."""
        kernel[np.diag_indices(len(noise))] += noise
        for row in range(len(kernel)):  # Exactly symmetric, it is inverted in half the time.
            kernel[row, row:] = kernel[row:, row]
        # In place, SciPy 1.17 crashes if rounding has left the matrix indefinite.
        inverse = linalg.inv(kernel.T, check_finite=False).T
        return cls(targets, inverse, inverse @ targets)

    def held_out(self, groups: np.ndarray) -> np.ndarray:
        """Each claim's scores, had the claims of its group been left out."""
        errors = self.coefficients / self.inverse.diagonal()[:, None]
        numbers, sizes = np.unique(groups, return_counts=True)
        for number in numbers[sizes > 1]:
            rows = np.flatnonzero(groups == number)
            errors[rows] = np.linalg.solve(
                self.inverse[np.ix_(rows, rows)], self.coefficients[rows]
            )
        return self.targets - errors


def variance_shares(kernels: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How much of the targets' variance each of (kernels, claims, claims) explains, then the noise.

    These are the σ of a Gaussian process with covariance C = Σ σ_v K_v + σ_noise diag(1 / weights).
    Its likelihood peaks where αᵀ K_v α = tr(C⁻¹ K_v), with α = C⁻¹ y, so each round multiplies
    σ_v by the ratio of the two.
    """
    flat, variance = kernels.reshape(len(kernels), -1), targets.var()
    least = variance * np.append(np.full(len(kernels), _LEAST_SHARE), _LEAST_NOISE)
    shares = np.full(len(least), variance / len(least))

    def inner_products(matrix: np.ndarray) -> np.ndarray:
        return np.append(flat @ matrix.ravel(), matrix.diagonal() @ (1 / weights))

    for _ in range(_ROUNDS):
        fit = Regression.fit(np.tensordot(shares[:-1], kernels, 1), targets, shares[-1] / weights)
        found = inner_products(fit.coefficients @ fit.coefficients.T) / targets.shape[1]
        shares = np.maximum(shares * found / inner_products(fit.inverse), least)
    return shares


def nearest(similarities: np.ndarray) -> np.ndarray:
    """(claims, known) -> (claims,) the mean of each row's largest values."""
    count = max(1, min(NEIGHBOURS, similarities.shape[1] - 1))  # one may be the claim itself
    return np.partition(similarities, -count, axis=1)[:, -count:].mean(axis=1)


def nearest_by_class(similarities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    classes = range(labels.max() + 1)
    return np.column_stack([nearest(similarities[:, labels == label]) for label in classes])


def fit_blend(scores: np.ndarray, labels: np.ndarray, penalty: float) -> np.ndarray:
    """Logistic regression on (experts, claims, classes): a weight an expert, then a bias a class.

    No weight is negative: a useless expert's left-out scores run slightly against the label.
    """
    count, _, classes = scores.shape
    scores = scores - scores.mean(axis=2, keepdims=True)
    spreads = np.maximum(2 * scores.std(axis=1).mean(axis=1), 1e-6)
    scores = scores / spreads[:, None, None]
    truth, weights = np.eye(classes)[labels], balancing_weights(labels)
    penalties = np.append(np.full(count, penalty), np.full(classes, 1e-3))

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(blended(scores, values), axis=1)
        errors = weights[:, None] * (np.exp(log_p) - truth)
        gradient = np.append(np.tensordot(scores, errors), errors.sum(axis=0))
        loss = penalties @ values**2 / 2 - weights @ (truth * log_p).sum(axis=1)
        return loss, gradient + penalties * values

    bounds = [(0, None)] * count + [(None, None)] * classes
    start = np.zeros(len(bounds))
    best = optimize.minimize(loss_and_gradient, start, jac=True, bounds=bounds, tol=1e-12).x
    return best / np.append(spreads, np.ones(classes))


def blended(scores: np.ndarray, blend: np.ndarray) -> np.ndarray:
    return np.tensordot(blend[: len(scores)], scores, 1) + blend[len(scores) :]


def balancing_weights(labels: np.ndarray, events: np.ndarray | None = None) -> np.ndarray:
    """Weights of mean 1 that give each class the same total.

    Claims of one event and class say much the same, so with events, n of them count as √n.
    """
    classes, weights = labels.max() + 1, np.ones(len(labels))
    if events is not None:
        cell = classes * np.unique(events, return_inverse=True)[1] + labels
        weights = np.bincount(cell)[cell] ** -0.5
    return weights * len(labels) / classes / np.bincount(labels, weights)[labels]
