import numpy as np
import pytest
from scipy.optimize import check_grad

from searchrun.search import gaussian_process
from searchrun.search.gaussian_process import GaussianProcess, Sites

ORDERED = np.array([True, True, False])


def observed(function, noise=0.0):
    """Sixty candidates on the first rung, and twenty of them on the last."""
    rng = np.random.default_rng(0)
    shares = np.column_stack([rng.random((60, 2)), rng.choice([0.25, 0.75], 60)])
    sites = Sites(np.vstack([shares, shares[:20]]), np.repeat([0.0, 1.0], [60, 20]))
    values = function(sites.shares, sites.progress) + rng.normal(0, noise, 80)
    return GaussianProcess(sites, values, ORDERED)


def wave(shares, progress):
    return np.sin(6 * shares[:, 0]) + (shares[:, 2] > 0.5) + 3 * (1 - progress)


NEW = np.column_stack([np.linspace(0.1, 0.9, 9), np.full(9, 0.5), np.full(9, 0.75)])


def test_its_likelihood_has_the_gradient_that_it_states(monkeypatch):
    losses, minimize = [], gaussian_process.minimize

    def noting(loss, start, **options):
        losses.append((loss, start + 0.3))
        return minimize(loss, start, **options)

    monkeypatch.setattr(gaussian_process, "minimize", noting)
    observed(wave, noise=0.1)
    ((loss, at),) = losses
    assert check_grad(lambda x: loss(x)[0], lambda x: loss(x)[1], at, epsilon=1e-6) < 1e-2


def test_it_predicts_the_last_rung_and_tells_noise_from_the_function():
    clean, noisy = observed(wave), observed(wave, noise=0.5)
    assert clean.mean(NEW) == pytest.approx(wave(NEW, 1), abs=0.03)
    assert clean.unexplained < 0.05 < 0.2 < noisy.unexplained


def test_an_awaited_value_leaves_the_mean_and_makes_its_like_worth_less():
    process, far = observed(wave), np.array([[1.6, 1.6, 0.75]])
    mean, moves = process.foresee(far, [0, 1])
    process.await_values(Sites.at(far, 0))
    later_mean, later_moves = process.foresee(far, [0, 1])
    assert later_mean == pytest.approx(mean)
    assert later_moves[0] < moves[0] / 3 < moves[1] / 3
