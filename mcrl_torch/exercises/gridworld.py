"""Lesson 1's exercises: returns, an epsilon-greedy choice, and the update."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from mcrl_torch.exercises.exercise import Case, Exercise, Mistake, as_lists

CALLS = 10_000  # a share then has a standard error of at most 0.005, a fifth of the tolerance


def shares(choose: Callable, q: list[float], epsilon: float) -> dict[Any, float] | None:
    """How often each action is chosen, in many calls."""
    rng = np.random.default_rng(0)
    actions = [as_lists(choose(list(q), epsilon, rng)) for _ in range(CALLS)]
    if None in actions or ... in actions:
        return None
    counts = Counter(a if isinstance(a, int | float) else repr(a) for a in actions)
    return {action: counts[action] / CALLS for action in sorted(counts, key=str)}


RETURNS = [
    Case(
        {"rewards": [1.0, 2.0, 4.0], "gamma": 1.0},
        [7, 6, 4],
        "The last step has 4. The one before has 2 + 4, and the first has 1 + 6.",
        [
            Mistake(
                "returns in reverse order",
                [[4, 6, 7]],
                "You went backwards, which is good. Now put the first step's return first.",
            ),
            Mistake(
                "adding past rewards instead of future ones",
                [[1, 3, 7], [7, 3, 1]],
                "A return adds the rewards from this step to the end. Begin at the last step.",
            ),
            Mistake(
                "the step's own reward is missing",
                [[6, 4, 0]],
                "rewards[t] follows action t, so it is part of the return of step t.",
            ),
            Mistake(
                "one return for the whole episode",
                [7, [7], [7, 7, 7]],
                "Each step has its own return. Give a list with one for each step.",
            ),
        ],
    ),
    Case(
        {"rewards": [2.0, 6.0, 8.0], "gamma": 0.5},
        [7, 10, 8],
        "The last step has 8. Then 6 + 0.5 * 8 = 10, and 2 + 0.5 * 10 = 7.",
        [
            Mistake(
                "the discount begins at the wrong step",
                [[3.5, 5, 4], [8, 7, 4], [12, 14, 8]],
                "The first reward is not discounted. Only the rewards after it are.",
            ),
            Mistake("no discount", [[16, 14, 8]], "Multiply the next step's return by gamma."),
            Mistake(
                "the discount is counted from the episode's start",
                [[7, 5, 2]],
                "Count the powers of gamma from step t, not from step 0.",
            ),
            Mistake(
                "all later rewards have the same discount",
                [[9, 10, 8]],
                "A reward that comes k steps later is multiplied by gamma k times.",
            ),
        ],
    ),
    Case(
        {"rewards": [0.0, 0.0, 0.0, -1.0], "gamma": 0.9},
        [-0.729, -0.81, -0.9, -1],
        "Each step back multiplies the only reward by 0.9.",
    ),
]

EPSILON_GREEDY = [
    Case(
        {"q": [1.0, 5.0, 3.0, 2.0], "epsilon": 0.8},
        {0: 0.2, 1: 0.4, 2: 0.2, 3: 0.2},
        "These are {action: share of 10,000 calls}. Exploring gives each action "
        "0.8 / 4. The best action also gets the other 0.2.",
        [
            Mistake(
                "epsilon and 1 - epsilon are swapped",
                [{0: 0.05, 1: 0.85, 2: 0.05, 3: 0.05}],
                "Epsilon is the probability of a random action, not of the best action.",
            ),
            Mistake(
                "exploring never takes the best action",
                [{0: 0.267, 1: 0.2, 2: 0.267, 3: 0.267}],
                "A random action can be any action, and that includes the best one.",
            ),
            Mistake(
                "the last action is never explored",
                [{0: 0.267, 1: 0.467, 2: 0.267}],
                "rng.integers(n) gives 0 to n - 1, so n must be the number of actions.",
            ),
            Mistake(
                "returning a value instead of an action",
                [{0: 0.2, 1: 0.2, 2: 0.2, 3: 0.2, 5: 0.2}],
                "Return the position of the highest value, not the value itself.",
            ),
            Mistake(
                "taking the lowest value instead of the highest",
                [{0: 0.4, 1: 0.2, 2: 0.2, 3: 0.2}],
                "The best action has the highest Q, even when all rewards are negative.",
            ),
            Mistake(
                "no exploration",
                [{1: 1}],
                "Draw rng.random(). If it is below epsilon, take a random action.",
            ),
        ],
    ),
    Case(
        {"q": [-3.0, -2.0, -1.0], "epsilon": 0.0},
        {2: 1},
        "With epsilon 0, every call takes action 2, because -1 is the highest value.",
        [
            Mistake(
                "the search for the highest value begins at 0",
                [{0: 1}],
                "All values can be below 0. Begin with the first action's value.",
            )
        ],
    ),
    Case(
        {"q": [0.0, 1.0], "epsilon": 1.0},
        {0: 0.5, 1: 0.5},
        "With epsilon 1, each of the two actions gets half of the calls.",
        [
            Mistake(
                "always four actions",
                [{0: 0.25, 1: 0.25, 2: 0.25, 3: 0.25}],
                "The number of actions is len(q).",
            )
        ],
    ),
]

MOVE_TOWARDS = [
    Case(
        {"q": -2.0, "g": -12.0, "alpha": 0.25},
        -4.5,
        "The error is -12 - (-2) = -10. A quarter of it is -2.5. Add that to -2.",
        [
            Mistake(
                "the estimate moves away from the return",
                [0.5],
                "The error is the return minus the estimate.",
            ),
            Mistake(
                "using g instead of the error",
                [-5],
                "Multiply alpha by the difference between g and q, not by g.",
            ),
            Mistake(
                "the old estimate is missing",
                [-2.5],
                "This is only the change. Add it to the old estimate.",
            ),
            Mistake(
                "alpha and 1 - alpha are swapped",
                [-9.5],
                "A small alpha keeps most of the old estimate.",
            ),
        ],
    ),
    Case({"q": 0.0, "g": -3.0, "alpha": 0.001}, -0.003, "0 + 0.001 * (-3 - 0) = -0.003."),
]

EXERCISES = {
    "returns": Exercise(RETURNS),
    "epsilon_greedy": Exercise(EPSILON_GREEDY, shares, tolerance=0.025),
    "move_towards": Exercise(MOVE_TOWARDS),
}
