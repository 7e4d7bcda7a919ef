"""Lesson 7's exercises: an importance weight, and what the weights of a log tell us."""

from mcrl_torch.exercises.exercise import Case, Exercise, Mistake

IMPORTANCE_WEIGHT = [
    Case(
        {"target": [1.0, 0.75, 0.5], "behaviour": [0.5, 0.25, 0.125]},
        24,
        "The three ratios are 2, 3 and 4. Their product is 24.",
        [
            Mistake(
                "the top and the bottom of the fraction are swapped",
                [1 / 24],
                "Divide the target's probability by the behaviour's.",
            ),
            Mistake(
                "a sum instead of a product",
                [9, 10, 3],
                "An episode needs all its actions, so multiply the ratios.",
            ),
            Mistake(
                "a step is missing",
                [2, 4, 6, 12],
                "Every step's ratio is in the product, from the first to the last.",
            ),
            Mistake(
                "the behaviour's probabilities are missing",
                [0.375],
                "Divide by the probability with which the log's policy took each action.",
            ),
        ],
    ),
    Case(
        {"target": [1.0, 0.0], "behaviour": [0.5, 0.5]},
        0,
        "The target never takes the second action, so the weight is 2 * 0.",
        [
            Mistake(
                "an action with probability 0 is skipped",
                [2],
                "One action that the target never takes makes the whole weight 0.",
            )
        ],
    ),
]

WEIGHTED_ESTIMATE = [
    Case(
        {"weights": [3.0, 1.0, 0.0], "returns": [2.0, 10.0, 6.0]},
        4,
        "3 * 2 + 1 * 10 + 0 * 6 = 16. Divide that by the sum of the weights, 4.",
        [
            Mistake(
                "the ordinary estimate instead of the weighted one",
                [16 / 3, 8],
                "Divide by the sum of the weights, not by a number of episodes.",
            ),
            Mistake(
                "the weights are not used",
                [6],
                "That is the value of the log's own policy. Multiply each return by its weight.",
            ),
            Mistake("no division", [16], "Divide by the sum of the weights."),
        ],
    ),
    Case({"weights": [0.5], "returns": [-3.0]}, -3, "With one episode, its weight cancels."),
]

EFFECTIVE_EPISODES = [
    Case(
        {"weights": [3.0, 1.0, 0.0, 0.0]},
        1.6,
        "The sum is 4, and the squares add up to 10. Then 4 * 4 / 10 = 1.6.",
        [
            Mistake(
                "the top and the bottom of the fraction are swapped",
                [0.625],
                "Divide the square of the sum by the sum of the squares.",
            ),
            Mistake(
                "the sum is not squared", [0.4], "Square the sum of the weights before you divide."
            ),
        ],
    ),
    Case(
        {"weights": [2.0, 2.0, 2.0]},
        3,
        "With equal weights, the answer is the number of episodes: 36 / 12.",
    ),
]

EXERCISES = {
    "importance_weight": Exercise(IMPORTANCE_WEIGHT),
    "weighted_estimate": Exercise(WEIGHTED_ESTIMATE),
    "effective_episodes": Exercise(EFFECTIVE_EPISODES),
}
