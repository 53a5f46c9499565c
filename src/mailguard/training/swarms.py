"""Searching for a subset of features with a swarm: emperor penguins, or whales for comparison.

Both share one loop, so that they differ in their step alone.
"""

from collections.abc import Callable, Iterator

import numpy as np

from mailguard.arrays import Flags, Floats, probability

ROUNDS = 30
AGENTS = 12
# How sharply the S-shaped function turns a position into a bit. At 0 or 1 it still flips one bit in twenty.
_SHARPNESS = 6.0

Step = Callable[[Floats, Floats, int, np.random.Generator], Floats]
"""From all agents' positions, the best position so far and the round, to new positions."""


def penguin_step(positions: Floats, best: Floats, turn: int, random: np.random.Generator) -> Floats:
    """The emperor penguin optimiser (Dhiman and Kumar 2018)."""
    agents = (len(positions), 1)
    temperature = random.integers(2, size=agents) - ROUNDS / (turn - ROUNDS)
    avoidance = 2 * (temperature + np.abs(best - positions)) * random.random(positions.shape) - temperature
    social = np.abs(random.uniform(2, 3, agents) * np.exp(-turn / random.uniform(1.5, 2, agents)) - np.exp(-turn))
    return np.asarray(best - avoidance * np.abs(social * best - random.random(positions.shape) * positions))


def whale_step(positions: Floats, best: Floats, turn: int, random: np.random.Generator) -> Floats:
    """The whale optimisation algorithm (Mirjalili and Lewis 2016): close in on a leader, or spiral to the best."""
    agents = (len(positions), 1)
    reach = 2 * (1 - turn / ROUNDS) * random.uniform(-1, 1, positions.shape)
    leaders = np.where(np.abs(reach) < 1, best, random.permutation(positions))
    encircling = leaders - reach * np.abs(random.uniform(0, 2, positions.shape) * leaders - positions)
    turns = random.uniform(-1, 1, agents)
    spiralling = best + np.abs(best - positions) * np.exp(turns) * np.cos(2 * np.pi * turns)
    return np.where(random.random(agents) < 0.5, encircling, spiralling)


def search(cost: Callable[[Flags], float], width: int, step: Step, seed: int) -> Iterator[tuple[Flags, float]]:
    """After each round, the cheapest subset so far and its cost."""
    random = np.random.default_rng(seed)
    subsets = random.random((AGENTS, width)) < 0.5
    best = np.ones(width, dtype=bool)
    costs = {best.tobytes(): cost(best)}
    for turn in range(ROUNDS):
        for subset in subsets[subsets.any(axis=1)]:
            if (key := subset.tobytes()) not in costs:
                costs[key] = cost(subset)
            if costs[key] < costs[best.tobytes()]:
                best = subset
        yield best, costs[best.tobytes()]
        positions = step(subsets.astype(float), best.astype(float), turn, random)
        subsets = random.random(positions.shape) < probability(_SHARPNESS * (positions - 0.5))
