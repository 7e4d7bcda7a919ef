"""Lesson 3's exercises: gradients that are derived by hand, and steps of gradient descent."""

from collections.abc import Callable
from dataclasses import dataclass
from math import e, log

from torch import Tensor

from mcrl_torch.exercises.exercise import Case, Exercise, Mistake


@dataclass
class Shown:
    """A function that a message can show as a formula."""

    formula: str
    function: Callable[[Tensor], Tensor]

    def __call__(self, x: Tensor) -> Tensor:
        return self.function(x)

    def __repr__(self) -> str:
        return self.formula


SQUARE = Shown("x[0]^2", lambda x: x[0] ** 2)
ELLIPSE = Shown("x[0]^2 + 2 x[1]^2", lambda x: x[0] ** 2 + 2 * x[1] ** 2)


BOWL_GRADIENT = [
    Case(
        {"x": 1.0, "y": 2.0, "z": 4.0},
        [14, 16, 20],
        "The first term gives 2 * 7 to each variable. The others give 0, 2 and 6.",
        [
            Mistake(
                "the factor 2 is missing",
                [[7, 8, 10], [14, 15, 17], [7, 9, 13]],
                "The derivative of u^2 is 2u times the derivative of u.",
            ),
            Mistake(
                "the other variables are missing",
                [[2, 6, 14]],
                "In df/dx, y and z are constants. But they stay in (x + y + z).",
            ),
            Mistake(
                "the gradient has the wrong sign",
                [[-14, -16, -20]],
                "The gradient points uphill. The minus sign is part of the step.",
            ),
        ],
    ),
    Case(
        {"x": 0.25, "y": 0.25, "z": 0.25},
        [0, 0, 0],
        "2 * 0.75 + 2 * (0.25 - 1) = 0. This is the minimum.",
    ),
]

EXPONENTIAL_GRADIENT = [
    Case(
        {"x": 0.0, "y": 3.0},
        [12, 6],
        "Here exp(4xy) = 1. df/dx = 4 * 0 + 4 * 3 * 1. df/dy = 2 * 3 + 4 * 0 * 1.",
        [
            Mistake(
                "the chain rule is not used",
                [[1, 7]],
                "The derivative of exp(u) is exp(u) times the derivative of u.",
            ),
            Mistake(
                "a factor of the inner derivative is missing",
                [[4, 10], [3, 6]],
                "d(4xy)/dx has both the 4 and the y.",
            ),
            Mistake(
                "x and y are swapped in the inner derivative",
                [[0, 18]],
                "d(4xy)/dx is 4y, not 4x.",
            ),
        ],
    ),
    Case(
        {"x": 0.5, "y": 0.5},
        [2 + 2 * e, 1 + 2 * e],
        "Here exp(4xy) = e. df/dx = 2 + 2e. df/dy = 1 + 2e.",
        [Mistake("the exponential is missing", [[4, 3]], "exp(4xy) stays in its own derivative.")],
    ),
    Case({"x": -2.0, "y": 0.0}, [-8, -8], "df/dx = 4 * -2 + 0. df/dy = 0 + 4 * -2 * 1."),
]

DESCEND = [
    Case(
        {"f": SQUARE, "start": [8.0], "lr": 0.125, "steps": 3},
        [3.375],
        "The gradient is 2x, so each step subtracts a quarter of x: 8, 6, 4.5, 3.375.",
        [
            Mistake(
                "the gradient is never set to zero",
                [[-1.625]],
                "backward() adds to x.grad. Set it to zero before each backward().",
            ),
            Mistake(
                "the step goes uphill", [[15.625]], "Subtract the gradient. Adding it makes f grow."
            ),
            Mistake(
                "one step too few or too many",
                [[4.5], [2.53125]],
                "Make exactly `steps` steps, and return the point after the last one.",
            ),
            Mistake(
                "all steps use the same gradient",
                [[2]],
                "The gradient changes as x moves. Compute f and call backward() in the loop.",
            ),
            Mistake("the step size is missing", [[-8]], "Multiply the gradient by lr."),
            Mistake(
                "the point never moves",
                [[8]],
                "The order is: zero the gradient, call backward(), and then make the step.",
            ),
        ],
    ),
    Case(
        {"f": ELLIPSE, "start": [1.0, 1.0], "lr": 0.1, "steps": 2},
        [0.64, 0.36],
        "Each step multiplies x[0] by 0.8, and x[1] by 0.6.",
    ),
]

NEURON_GRADIENT = [
    Case(
        {"w": 0.0, "x": 3.0, "t": 1.0},
        -0.375,
        "y = 0.5. Multiply the error -0.5, the sigmoid's slope 0.25, and the input 3.",
        [
            Mistake(
                "the sigmoid's slope is missing",
                [-1.5],
                "By the chain rule, multiply by the sigmoid's slope, y(1 - y).",
            ),
            Mistake("the input is missing", [-0.125], "d(wx)/dw is x."),
            Mistake(
                "the error has the wrong sign",
                [0.375],
                "The derivative of (y - t)^2 / 2 with respect to y is y - t.",
            ),
        ],
    ),
    Case(
        {"w": log(3), "x": 1.0, "t": 0.0},
        0.140625,
        "y = 0.75. So the gradient is 0.75 * (0.75 * 0.25) * 1.",
    ),
]

EXERCISES = {
    "bowl_gradient": Exercise(BOWL_GRADIENT),
    "exponential_gradient": Exercise(EXPONENTIAL_GRADIENT),
    "descend": Exercise(DESCEND),
    "neuron_gradient": Exercise(NEURON_GRADIENT),
}
