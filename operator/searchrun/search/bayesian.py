"""`algorithm: bayesian`: a search of the whole space for the candidate that is worth most."""

from collections.abc import Callable

import numpy as np

from searchrun.search.axes import Array
from searchrun.search.outlook import Outlook
from searchrun.search.space import Candidate, Space

_LEADERS = 8
_FIRST, _FRESH, _KEPT = 128, 48, 32  # options; the first two are both near and anywhere
_CLIMBERS, _CLIMBS, _STEPS = 4, 2, 64
_SHORTEST, _LONGEST = (0.01, 0.15), 0.35
_NOISY = 0.1


class OptionSearch:
    """It looks anywhere, and in steps around the leaders. Where much is noise, short steps would
    show nothing, and climbing the model would only find its errors."""

    def __init__(self, space: Space, outlook: Outlook, rng: np.random.Generator) -> None:
        self._space, self._rng = space, rng
        self._leaders = outlook.shares(outlook.leaders()[:_LEADERS])
        self._is_noisy = outlook.unexplained > _NOISY
        self._shortest = np.clip(outlook.unexplained / 2, *_SHORTEST)
        self._options = self._draw(_FIRST)

    def ranked(self, worth: Callable[[Array], Array]) -> list[Candidate]:
        """The best first. Some may have been tried, or be too large."""
        options, worths = self._options, worth(self._options)
        for _ in range(0 if self._is_noisy else _CLIMBS):
            steps = self._near(options[np.argsort(-worths)[:_CLIMBERS]], _STEPS)
            options, worths = np.vstack([options, steps]), np.append(worths, worth(steps))
        best = options[np.argsort(-worths, kind="stable")]
        self._options = np.vstack([best[:_KEPT], self._draw(_FRESH)])
        return list(map(tuple, self._space.positions(best).tolist()))

    def _draw(self, count: int) -> Array:
        anywhere = self._snap(self._rng.random((count, len(self._space.sizes))))
        return np.vstack([anywhere, self._near(self._leaders, count)])

    def _near(self, starts: Array, count: int) -> Array:
        """A step that would leave a range is turned back, and now and then a gene is redrawn."""
        rng, shape = self._rng, (count, len(self._space.sizes))
        lengths = np.exp(rng.uniform(np.log(self._shortest), np.log(_LONGEST), (count, 1)))
        stepped = starts[rng.integers(len(starts), size=count)] + lengths * rng.normal(size=shape)
        within = 1 - np.abs(1 - np.abs(stepped))
        is_redrawn = rng.random(shape) < (1 if self._is_noisy else 0.3) / shape[1]
        return self._snap(np.where(is_redrawn, rng.random(shape), within))

    def _snap(self, shares: Array) -> Array:
        return self._space.shares(self._space.positions(shares))
