"""Population-based incremental learning (Baluja), over Gray-coded genes."""

from collections.abc import Sequence
from random import Random

import numpy as np

from searchrun.api.spec import Pbil
from searchrun.search.algorithm import History, Population
from searchrun.search.gray import Bits, decode, encode, width
from searchrun.search.ranking import rank
from searchrun.search.space import Candidate, Space

_REDRAWS = 10


def pbil(
    settings: Pbil,
    space: Space,
    size: int,
    previous: Population | None,
    history: History,
    rng: Random,
) -> Population:
    probabilities = (0.5,) * sum(width(axis.cells) for axis in space.axes.values())
    if previous:
        probabilities = _learn(settings, space, previous, history, rng)

    drawn: list[Candidate] = []
    for _ in range(size):
        for _ in range(_REDRAWS):  # a repeat teaches nothing, but is kept once little else is left
            bits = [rng.random() < probability for probability in probabilities]
            candidate = space.shrink(_from_bits(bits, space, rng), rng)
            if candidate not in history.seen and candidate not in drawn:
                break
        drawn.append(candidate)
    return Population(tuple(drawn), probabilities=probabilities)


def _learn(
    settings: Pbil, space: Space, previous: Population, history: History, rng: Random
) -> tuple[float, ...]:
    ranked = [ranked.candidate for ranked in rank(previous.candidates, history)]
    if not ranked:
        return previous.probabilities
    failed = [candidate for candidate in previous.candidates if not history.points[candidate]]
    bits = np.array([_to_bits(candidate, space) for candidate in ranked + failed])
    pulling = bits[: max(1, min(settings.best, len(ranked), len(bits) // 2))]

    vector = np.array(previous.probabilities)
    vector += settings.learning_rate * (pulling.mean(axis=0) - vector)
    vector += settings.negative_rate * (bits[0] != bits[-1]) * (bits[0] - vector)
    for bit in range(len(vector)):
        if rng.random() < settings.mutation_probability:
            vector[bit] += settings.mutation_shift * (rng.randrange(2) - vector[bit])
    return tuple(vector.round(6).tolist())


def _to_bits(candidate: Candidate, space: Space) -> Bits:
    axes = space.axes.values()
    cells = tuple(axis.cell(position) for axis, position in zip(axes, candidate, strict=True))
    return encode(cells, [axis.cells for axis in axes])


def _from_bits(bits: Sequence[int], space: Space, rng: Random) -> Candidate:
    axes = space.axes.values()
    cells = decode(bits, [axis.cells for axis in axes])
    return tuple(axis.draw_in_cell(cell, rng) for axis, cell in zip(axes, cells, strict=True))
