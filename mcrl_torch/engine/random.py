"""Random numbers from an explicit state, so that a seed's result depends on nothing else.

The generator is Chris Doty-Humphrey's SFC64, seeded as NumPy seeds it. Its state includes a
counter, so the sequences of two seeds do not overlap within 2^64 draws.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy import int64, ndarray, uint64

from mcrl_torch.engine.compiler import always_compiled, rule

SPAN = 2.0**32  # how many values 32 bits can take


def stream(seed: int) -> ndarray:
    """[4]: the state of a new generator. Its integers are signed, so that torch can save them."""
    return np.random.SFC64(seed).state["state"]["state"].view(int64)


@lru_cache(maxsize=16)  # the jobs of a sweep ask for the same seeds
def streams(seeds: range) -> ndarray:
    """[seeds, 4]: a new generator for each seed. Copy it before use."""
    return np.array([stream(seed) for seed in seeds])


@always_compiled
def draw(rng: Any) -> tuple[int, int]:
    """Two independent random numbers of 32 bits each, from the generator `rng`, [4]."""
    a, b, c, counter = uint64(rng[0]), uint64(rng[1]), uint64(rng[2]), uint64(rng[3])
    bits = a + b + counter
    rng[0] = int64(b ^ (b >> 11))
    rng[1] = int64(c + (c << 3))
    rng[2] = int64((c << 24 | c >> 40) + bits)
    rng[3] = int64(counter) + 1
    return int64(bits >> 32), int64(bits & uint64(0xFFFFFFFF))  # type: ignore[return-value]


@rule
def below(bits: int, n: int) -> int:
    """A random whole number from 0 to n - 1, made from `bits`, a result of `draw`."""
    return (bits * int(n)) >> 32


@rule
def happens(bits: int, probability: float) -> bool:
    """True with this `probability`. `bits` is a result of `draw`."""
    return bits < math.ceil(probability * SPAN)  # comparing whole numbers is faster


@rule
def sample(bits: int, probabilities: Any) -> int:
    """A random index with these `probabilities`, [n]. `bits` is a result of `draw`."""
    point = (bits + 0.5) / SPAN
    index, total = 0, 0.0
    for i in range(len(probabilities) - 1):
        total += probabilities[i]
        index += total < point  # counting is faster than stopping the loop with an `if`
    return index
