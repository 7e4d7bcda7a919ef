"""What an exercise is made of. Exercises hold no solution code, so a student may read them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch


class Mistake(NamedTuple):
    """A common mistake: its name, the wrong answers that it gives on one case, and what to do."""

    name: str
    answers: Sequence[Any]
    advice: str


class Case(NamedTuple):
    """One call: its arguments by name, the right answer, and how to compute that answer.

    A mistake is listed with the first case that shows it.
    """

    arguments: dict[str, Any]
    answer: Any
    explanation: str
    mistakes: Sequence[Mistake] = ()


def call(function: Callable, *arguments: Any) -> Any:
    """The usual `Exercise.run`: give `function` the arguments as they are."""
    return function(*arguments)


class Exercise(NamedTuple):
    """The cases for one function.

    Attributes:
        cases: They are tried in order, so that two mistakes can be found one after the other.
        run: `run(function, *arguments)` gives the answer to compare with a case's.
        tolerance: How far a number may be from the right one, apart from rounding.
    """

    cases: Sequence[Case]
    run: Callable = call
    tolerance: float = 1e-6


def as_lists(value: Any) -> Any:
    """`value` with lists in place of tuples, arrays and tensors, so that all are accepted."""
    if isinstance(value, torch.Tensor | np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [as_lists(item) for item in value]
    return value
