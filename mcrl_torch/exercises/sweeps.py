"""Lesson 5's exercises: an action's value from the next states' values, and sweeps that use it."""

from mcrl_torch.exercises.exercise import Case, Exercise, Mistake

ACTION_VALUE = [
    Case(
        {"reward": 3.0, "probabilities": [0.25, 0.75], "v": [4.0, 12.0], "gamma": 0.5},
        8,
        "The next state has the mean value 0.25 * 4 + 0.75 * 12 = 10. Then 3 + 0.5 * 10 = 8.",
        [
            Mistake("no discount", [13], "Multiply the next state's value by gamma."),
            Mistake(
                "the discount begins at the wrong step",
                [6.5],
                "The reward is not discounted. Only the next state's value is.",
            ),
            Mistake(
                "the probabilities are not used",
                [7, 9, 11],
                "Multiply each next state's value by its probability.",
            ),
            Mistake("the reward is missing", [5], "Add the reward of this step."),
        ],
    ),
    Case(
        {"reward": -1.0, "probabilities": [0.0, 0.0, 1.0], "v": [0.0, -5.0, -2.0], "gamma": 1.0},
        -3,
        "The action always leads to state 2, so its value is -1 - 2.",
    ),
]

EVALUATION_SWEEP = [
    Case(
        {
            "v": [4.0, 8.0],
            "policy": [[0.25, 0.75], [0.5, 0.5]],
            "rewards": [[1.0, 3.0], [0.0, 2.0]],
            "next_states": [[0, 1], [0, 1]],
            "gamma": 0.5,
        },
        [6, 4],
        "q is [[3, 7], [2, 6]]. Then 0.25 * 3 + 0.75 * 7 = 6, and (2 + 6) / 2 = 4.",
        [
            Mistake(
                "the policy is not used",
                [[5, 4], [10, 8]],
                "Multiply each action's value by the probability that the policy gives it.",
            ),
            Mistake(
                "the best action instead of the mean",
                [[7, 6]],
                "That is value iteration. Evaluation follows the given policy.",
            ),
            Mistake(
                "new values are used in the same sweep",
                [[6, 4.5]],
                "That also converges, but here a sweep reads only the old v. Make a new list.",
            ),
            Mistake("no discount", [[9.5, 7]], "Multiply the next state's value by gamma."),
        ],
    ),
    Case(
        {
            "v": [0.0, -1.0],
            "policy": [[1.0, 0.0], [0.5, 0.5]],
            "rewards": [[0.0, 0.0], [-1.0, -1.0]],
            "next_states": [[0, 0], [0, 1]],
            "gamma": 1.0,
        },
        [0, -1.5],
        "State 0 is an ending. In state 1, q is [-1, -2].",
    ),
]

VALUE_ITERATION_SWEEP = [
    Case(
        {
            "v": [4.0, 8.0],
            "rewards": [[1.0, 3.0], [0.0, 2.0]],
            "next_states": [[0, 1], [0, 1]],
            "gamma": 0.5,
        },
        [7, 6],
        "q is [[3, 7], [2, 6]]. Each state takes its highest.",
        [
            Mistake(
                "the mean instead of the best action",
                [[5, 4]],
                "Value iteration takes the highest action value.",
            ),
            Mistake(
                "returning an action instead of a value",
                [[1, 1]],
                "Return the highest value itself, not its position.",
            ),
            Mistake("no discount", [[11, 10]], "Multiply the next state's value by gamma."),
        ],
    ),
    Case(
        {
            "v": [0.0, 0.0],
            "rewards": [[-1.0, -2.0], [-5.0, -3.0]],
            "next_states": [[1, 1], [0, 0]],
            "gamma": 1.0,
        },
        [-1, -3],
        "The old values are 0, so each state takes its highest reward.",
        [
            Mistake(
                "new values are used in the same sweep",
                [[-1, -4]],
                "That also converges, but here a sweep reads only the old v. Make a new list.",
            ),
            Mistake(
                "the search for the highest value begins at 0",
                [[0, 0]],
                "All values can be below 0. Begin with the first action's value.",
            ),
        ],
    ),
]

EXERCISES = {
    "action_value": Exercise(ACTION_VALUE),
    "evaluation_sweep": Exercise(EVALUATION_SWEEP),
    "value_iteration_sweep": Exercise(VALUE_ITERATION_SWEEP),
}
