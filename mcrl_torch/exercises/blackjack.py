"""Lesson 2's exercises: the value of a hand, and a mean that is updated after each return."""

from mcrl_torch.exercises.exercise import Case, Exercise, Mistake

HAND_VALUE = [
    Case({"cards": [10, 7]}, (17, False), "10 + 7 = 17. There is no ace, so the hand is hard."),
    Case(
        {"cards": [1, 6]},
        (17, True),
        "The ace can count 11, because 11 + 6 is not over 21.",
        [
            Mistake(
                "an ace always counts 1",
                [(7, False), (7, True)],
                "An ace counts 11 if the total is then 21 or less.",
            )
        ],
    ),
    Case(
        {"cards": [1, 6, 10]},
        (17, False),
        "11 + 6 + 10 is over 21, so the ace counts 1.",
        [
            Mistake(
                "an ace always counts 11",
                [(27, True), (27, False)],
                "Add up all the cards first. Then decide if an ace can count 11.",
            ),
            Mistake(
                "every hand with an ace is called soft",
                [(17, True)],
                "A hand is soft only while an ace counts 11.",
            ),
        ],
    ),
    Case(
        {"cards": [1, 1, 5]},
        (17, True),
        "One ace counts 11 and the other counts 1.",
        [
            Mistake(
                "both aces have the same value",
                [(7, False), (27, True)],
                "Two aces of 11 would make 22. So at most one ace counts 11.",
            )
        ],
    ),
    Case(
        {"cards": [10, 1]},
        (21, True),
        "10 + 11 = 21, which is allowed.",
        [
            Mistake(
                "21 is treated as too high",
                [(11, False)],
                "Only a total over 21 loses. Use <= in place of <.",
            )
        ],
    ),
]

UPDATE_MEAN = [
    Case(
        {"mean": 0.5, "count": 4, "g": -1.0},
        (0.2, 5),
        "The four old returns add up to 2. With the new one, the mean is 1 / 5.",
        [
            Mistake(
                "dividing by the old count",
                [(0.125, 5)],
                "Add 1 to the count first. Then divide by it.",
            ),
            Mistake(
                "the count never grows",
                [(0.125, 4), (0.2, 4)],
                "Return the count with the new return included.",
            ),
            Mistake(
                "the old mean and the return have equal weight",
                [(-0.25, 5)],
                "The old mean comes from `count` returns, so it has `count` times g's weight.",
            ),
            Mistake(
                "using g instead of the error",
                [(0.3, 5)],
                "Divide the difference between g and the mean by the count.",
            ),
        ],
    ),
    Case(
        {"mean": 0.7, "count": 0, "g": 1.0}, (1, 1), "The first return replaces the starting value."
    ),
]

EXERCISES = {
    "hand_value": Exercise(HAND_VALUE),
    "update_mean": Exercise(UPDATE_MEAN),
}
