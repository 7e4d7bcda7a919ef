"""Lesson 6's exercises: a policy from a network's outputs, and two losses."""

from collections.abc import Callable
from math import log, nan
from typing import Any

import torch

from mcrl_torch.exercises.exercise import Case, Exercise, Mistake, as_lists

NO_GRADIENT = "a number that has no gradient"


def with_tensors(function: Callable, *arguments: Any) -> Any:
    """Call `function` with each of `arguments` as a tensor."""
    return function(*map(torch.tensor, arguments))


def as_loss(function: Callable, outputs: list, *others: Any) -> Any:
    """Call a loss. It is useful only if autograd can find its gradient for `outputs`."""
    loss = function(torch.tensor(outputs, requires_grad=True), *map(torch.tensor, others))
    has_gradient = isinstance(loss, torch.Tensor) and loss.requires_grad
    return NO_GRADIENT if isinstance(as_lists(loss), float) and not has_gradient else loss


SOFTMAX = [
    Case(
        {"logits": [0.0, log(3)]},
        [0.25, 0.75],
        "The exponentials are 1 and 3. Divide each by their sum, 4.",
        [
            Mistake(
                "the probabilities do not add up to 1",
                [[1, 3], [1 / 3, 1], [0.5, 0.75]],
                "Divide each exponential by the sum of them all.",
            ),
            Mistake(
                "the exponential is missing",
                [[0, 1]],
                "Logits can be negative. exp makes each of them positive.",
            ),
        ],
    ),
    Case(
        {"logits": [1000.0, 1000.0, 0.0]},
        [0.5, 0.5, 0],
        "The first two are equal, and the third is far below them.",
        [
            Mistake(
                "the exponential is too large to store",
                [[nan, nan, 0]],
                "exp(1000) is too large for a computer. First subtract the highest logit "
                "from all of them. That does not change the answer.",
            )
        ],
    ),
]

Q_LOSS = [
    Case(
        {"q": [[1.0, 5.0], [4.0, 2.0]], "states": [0, 1], "actions": [0, 1], "returns": [4.0, 7.0]},
        17,
        "The two steps have Q of 1 and 2. So the errors are 3 and 5, and (9 + 25) / 2 = 17.",
        [
            Mistake("a sum instead of the mean", [34], "Divide by the number of steps."),
            Mistake(
                "the error is not squared",
                [4, -4, 16],
                "Square each error before you take the mean.",
            ),
            Mistake(
                "the best action instead of the action that was taken",
                [5],
                "A return tells us only about the action that was taken.",
            ),
            Mistake(
                "the result has no gradient",
                [NO_GRADIENT],
                "Use only torch operations. item(), float() and detach() lose the gradient.",
            ),
        ],
    ),
    Case(
        {"q": [[0.0, 2.0]], "states": [0, 0, 0], "actions": [1, 1, 0], "returns": [1.0, 3.0, 2.0]},
        2,
        "The errors are -1, 1 and 2. So the loss is (1 + 1 + 4) / 3.",
    ),
]

REINFORCE_LOSS = [
    Case(
        {"probabilities": [0.5, 0.25], "returns": [4.0, 2.0], "baseline": 1.0},
        2.5 * log(2),
        "The returns are 3 and 1 above the baseline. So the loss is -(3 * "
        "log(0.5) + 1 * log(0.25)) / 2.",
        [
            Mistake(
                "the minus sign is missing",
                [-2.5 * log(2)],
                "An optimiser makes the loss smaller, and we want the return to grow.",
            ),
            Mistake(
                "the baseline is missing", [4 * log(2)], "Subtract the baseline from each return."
            ),
            Mistake("the logarithm is missing", [-0.875], "Use the logarithm of each probability."),
            Mistake("a sum instead of the mean", [5 * log(2)], "Divide by the number of steps."),
            Mistake(
                "the result has no gradient",
                [NO_GRADIENT],
                "Use only torch operations. item(), float() and detach() lose the gradient.",
            ),
        ],
    ),
    Case(
        {"probabilities": [0.5], "returns": [1.0], "baseline": 3.0},
        -2 * log(2),
        "The return is 2 below the baseline. So the loss is 2 * log(0.5).",
    ),
]

EXERCISES = {
    "softmax": Exercise(SOFTMAX, with_tensors),
    "q_loss": Exercise(Q_LOSS, as_loss),
    "reinforce_loss": Exercise(REINFORCE_LOSS, as_loss),
}
