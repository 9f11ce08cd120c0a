"""Predicts a learning curve's end from its start: the paper's five curves and Eq. 6, guarded."""

from collections.abc import Sequence

import numpy as np

from searchrun.search.axes import Array


def extrapolate(curve: Sequence[float], final_epoch: int) -> float:
    """The validation error expected at `final_epoch`, given the errors of epochs 1, 2, ...

    Both branches of Eq. 6 come to the lowest error less the distance between that and the fit's
    end, which rewards a fit that diverges. Here that gain is combined, as resistances in parallel
    are, with two things that it cannot exceed: the curve's recent movement in one epoch, and the
    error itself. Only the later half counts for the lowest error, since a curve that has turned
    upwards will not return to its low.
    """
    errors = np.asarray(curve, dtype=np.float64)
    if not len(errors) or not np.isfinite(errors).all() or errors.min() < 0:
        raise ValueError("a curve needs at least one error, and each must be finite and at least 0")
    if len(errors) < 3 or final_epoch <= len(errors):
        return float(errors[:final_epoch][-1])
    recent = errors[len(errors) // 2 :]
    lowest = recent.min()
    if lowest == 0:
        return 0.0
    fitted_end = errors.max() * _fit(errors / errors.max(), final_epoch)
    limits = np.array([abs(lowest - fitted_end), np.abs(np.diff(recent)).mean(), lowest])
    return float(lowest - 1 / np.sum(1 / limits) if limits.all() else lowest)


def _fit(errors: Array, final_epoch: int) -> float:
    """Eq. 5: the five fitted curves, combined linearly, at the final epoch."""
    from scipy.optimize import nnls  # slow to import, and only some strategies need it

    epochs = np.append(np.arange(1.0, len(errors) + 1), final_epoch)
    fits = np.column_stack([_fit_family(shapes, errors) for shapes in _families(epochs)])
    # The fits are nearly collinear, so free weights would be huge and of both signs.
    weights, _ = nnls(fits[:-1], errors)
    return float(fits[-1] @ weights)


def _families(x: Array) -> list[Array]:
    """Each family is `alpha + (beta - alpha) * shape`; these are its shapes on a grid of gamma
    and delta, from much faster than an epoch to much slower than the whole curve."""
    seen = x[-2]
    scale = np.geomspace(1 / 4, 4 * seen, 24)[:, None, None]
    power = np.geomspace(1 / 4, 8, 16)[:, None]
    middle = np.linspace(-seen, seen, 31)[:, None, None]
    slope = np.geomspace(1 / (4 * seen), 4, 16)[:, None]
    with np.errstate(over="ignore"):
        families = {
            "MMF": 1 / (1 + (x / scale) ** power),
            "Janoschek": np.exp(-(x**power) / scale),
            "Weibull": np.exp(-((x / scale) ** power)),
            "Gompertz": 1 - np.exp(-np.exp(-slope * (x - middle))),
            "Hill": 1 / (1 + 10 ** (slope * (x - middle))),
        }
    return [shapes.reshape(-1, len(x)) for shapes in families.values()]


def _fit_family(shapes: Array, errors: Array) -> Array:
    """The falling curve with the least squared error. Alpha and beta have a closed form for each
    shape, so unlike Levenberg-Marquardt this needs no starting point and cannot fail."""
    shapes = shapes - shapes[:, :-1].mean(axis=1, keepdims=True)
    covariance = shapes[:, :-1] @ (errors - errors.mean())
    variance = np.square(shapes[:, :-1]).sum(axis=1)
    heights = np.maximum(covariance, 0) / np.where(variance > 1e-12, variance, np.inf)
    best = np.argmax(heights * covariance)
    return np.asarray(errors.mean() + heights[best] * shapes[best])
