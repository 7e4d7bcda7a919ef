"""The simulator of any environment that is a table of transitions.

Each (state, action) owns a row of outcomes, and the last row holds the starts. Walker's alias
method picks from a row in constant time: take a slot at random, then keep it or take its alias.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from mcrl_torch.engine.compiler import compiled, rule
from mcrl_torch.engine.random import below, draw, happens

MAX_WIDTH = 4
OUTCOME = np.dtype([("state", "u4"), ("ends", "?")], align=True)
SLOT = np.dtype([("keep", "f8"), ("alias", "u4")], align=True)


class Sampler(NamedTuple):
    """A table of transitions, in arrays that compiled code can draw from."""

    first: ndarray  # [rows + 1]: where each row's outcomes begin
    outcomes: ndarray
    rewards: ndarray
    slots: ndarray
    num_actions: int
    width: int  # the number of outcomes that every action has, or 0 if they differ
    even: bool  # whether the outcomes in each row are equally likely, so that no alias is needed


@rule
def reset(sampler: Sampler, rng: ndarray) -> Any:
    """A random first state."""
    slot = pick(sampler, sampler.first[-2], sampler.first[-1] - sampler.first[-2], rng)
    return np.int64(sampler.outcomes[slot]["state"])


@rule
def step(sampler: Sampler, state: int, action: int, rng: ndarray) -> tuple[Any, float, bool, bool]:
    """Take `action` in `state`. Returns (next state, reward, terminated, truncated)."""
    row = state * sampler.num_actions + action
    if sampler.width == 1:
        slot = np.uint64(row)  # unsigned, to avoid a check for negative indices
    elif sampler.width:  # this avoids reading `first`, which would delay every step
        slot = pick(sampler, row * sampler.width, sampler.width, rng)
    else:
        slot = pick(sampler, sampler.first[row], sampler.first[row + 1] - sampler.first[row], rng)
    outcome = sampler.outcomes[slot]
    return np.int64(outcome["state"]), sampler.rewards[slot], outcome["ends"], False


@rule
def pick(sampler: Sampler, first: Any, size: Any, rng: ndarray) -> Any:
    """A random outcome of the row that has `size` outcomes from the index `first`."""
    which, whether = draw(rng)
    slot = np.uint32(first + below(which, size))
    if sampler.even:
        return slot
    keep, alias = sampler.slots[slot]["keep"], sampler.slots[slot]["alias"]
    return slot if happens(whether, keep) else alias


def new_sampler(columns: list[ndarray], num_actions: int) -> Sampler:
    """`columns` are (row, next state, probability, reward, ends), with no row left empty."""
    sizes = np.bincount(columns[0])
    width, copies = sizes[:-1].max(), np.ones_like(sizes)
    if width <= MAX_WIDTH and not (width % sizes[:-1]).any():
        copies[:-1] = width // sizes[:-1]  # split outcomes, until all rows are equally wide
    else:
        width = 0
    order = np.argsort(columns[0], kind="stable")
    order = np.repeat(order, copies[columns[0][order]])
    row, next_state, probability, reward, ends = (column[order] for column in columns)
    outcomes = np.zeros(len(row), OUTCOME)
    outcomes["state"], outcomes["ends"] = next_state, ends
    first = np.append(0, np.cumsum(sizes * copies)).astype(np.uint32)
    slots = np.zeros(len(row), SLOT)
    slots["keep"], slots["alias"] = probability * sizes[row], np.arange(len(row))
    even = bool(slots["keep"].min() > 1 - 1e-12)
    if not even:
        compiled(_level)(first, slots)
    return Sampler(first, outcomes, reward, slots, int(num_actions), int(width), even)


@rule
def _level(first: ndarray, slots: ndarray) -> None:
    """Fill each slot that holds less than 1 from one that holds more, in one pass per row."""
    for row in range(len(first) - 1):
        donor, end = np.int64(first[row]), np.int64(first[row + 1])
        for scanned in range(donor, end):
            needy = np.int64(scanned)
            while needy <= scanned and slots[needy]["keep"] < 1:
                while donor < end and slots[donor]["keep"] < 1:
                    donor += 1
                if donor == end:
                    break
                slots[needy]["alias"] = donor
                slots[donor]["keep"] -= 1 - slots[needy]["keep"]
                needy = donor  # which may now hold less than 1 itself
