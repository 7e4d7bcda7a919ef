"""Lesson 4's exercises: the standard error of a mean, and a first-visit update."""

from math import sqrt

from mcrl_torch.exercises.exercise import Case, Exercise, Mistake

STANDARD_ERROR = [
    Case(
        {"samples": [1.0, 1.0, 1.0, 13.0]},
        3,
        "The mean is 4. The squared distances add up to 108. So s = sqrt(108 / 3)"
        " = 6, and 6 / sqrt(4) = 3.",
        [
            Mistake(
                "dividing by n instead of n - 1",
                [sqrt(27) / 2],
                "The variance of a sample divides by n - 1. In NumPy, give ddof=1.",
            ),
            Mistake(
                "the standard deviation instead of the standard error",
                [6, sqrt(27)],
                "This is the standard deviation. Divide it by the square root of n.",
            ),
            Mistake(
                "a square root is missing",
                [1.5, 9, 18],
                "Take the square root of the variance, and also of n.",
            ),
        ],
    ),
    Case({"samples": [0.0, 2.0]}, 1, "s = sqrt(2 / 1), and that is divided by sqrt(2)."),
]

FIRST_VISIT_UPDATE = [
    Case(
        {"counts": [0, 0], "sums": [0.0, 0.0], "states": [0, 1, 0], "returns": [-3.0, -2.0, -1.0]},
        ([1, 1], [-3, -2]),
        "State 0 comes twice. Only its first visit counts, and that has the return -3.",
        [
            Mistake(
                "counting every visit instead of the first",
                [([2, 1], [-4, -2]), ([2, 1], [-3, -2]), ([1, 1], [-4, -2])],
                "Skip a step if its state came earlier in this episode.",
            ),
            Mistake(
                "counting the last visit instead of the first",
                [([1, 1], [-1, -2])],
                "If you go backwards, the visit that you meet first is the episode's last.",
            ),
            Mistake(
                "one return for the whole episode",
                [([1, 1], [-3, -3])],
                "The state at step t gets returns[t].",
            ),
        ],
    ),
    Case(
        {
            "counts": [2, 0, 1],
            "sums": [-10.0, 0.0, -4.0],
            "states": [1, 0],
            "returns": [-2.0, -1.0],
        },
        ([3, 1, 1], [-11, -2, -4]),
        "States 0 and 1 each get one more visit. State 2 does not change.",
        [
            Mistake(
                "skipping states that earlier episodes visited",
                [([2, 1, 1], [-10, -2, -4])],
                "A state counts once in each episode, even if earlier episodes visited it.",
            ),
            Mistake(
                "the totals of earlier episodes are lost",
                [([3, 1, 1], [-1, -2, -4]), ([1, 1, 1], [-1, -2, -4]), ([1, 1, 0], [-1, -2, 0])],
                "Add to the old count and the old sum. Do not replace them.",
            ),
        ],
    ),
]

EXERCISES = {
    "standard_error": Exercise(STANDARD_ERROR),
    "first_visit_update": Exercise(FIRST_VISIT_UPDATE),
}
