"""Reading a user's rules for mistakes that would give a wrong result, but no error."""

import random
from collections.abc import Iterator
from dis import get_instructions
from functools import cache
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from mcrl_torch.agents.hooks import RULES, STEP_METHODS
from mcrl_torch.engine.loop import do_nothing
from mcrl_torch.engine.mistakes import mistake_in
from mcrl_torch.engine.source import functions_used, is_shipped, plain_function, references

SHARED_GENERATORS = (np.random.RandomState, random.Random)


def refuse_needing_lr(cls: type) -> None:
    """For an agent whose `lr` is None. A rule sees None as 0, so it would learn nothing."""
    for function in _own_functions(cls, *RULES):
        if _uses_without_test(function.__code__, "lr"):
            raise mistake_in(
                function,
                "uses lr, which is None. Give lr a number. Or use step_size, which then gives 1/N. "
                "To test for None in a rule, write `if self.lr:`",
            )


def cautions(agent: Any) -> Iterator[str]:
    """Sentences for the report, about code that runs but may not do what its author meant."""
    cls = type(agent)
    learns = cls.learn_step or cls.learn_episode is not do_nothing
    if not (learns or _own_functions(cls, *RULES, *STEP_METHODS, "improve_policy")):
        yield f"Nothing was learned: {cls.__name__} has no rule learn_step or learn_episode."
    if _own_functions(cls, "learn_step"):
        learning = (plain_function(rule) for rule in (cls.learn_step, cls.learn_episode))
        codes = (each.__code__ for rule in learning if rule for each in functions_used(rule))
        if not any("ended" in code.co_names for code in codes):
            yield (
                "The results may be wrong: learn_step never reads episode.ended. When that is "
                "true, use 0 for the next state's value. The table may hold another number there."
            )
    used = [value for each in _own_functions(cls, *RULES) for value in references(each).values()]
    if any(isinstance(getattr(value, "__self__", None), SHARED_GENERATORS) for value in used):
        yield (
            "This run cannot be repeated: a rule uses np.random or random, and the seed does not "
            "control those. Use draw(self.rng)."
        )


def _own_functions(cls: type, *rules: str) -> list[FunctionType]:
    """The user's functions among these rules, and among the functions that they call."""
    roots = (plain_function(getattr(cls, name, None)) for name in rules)
    own = (root for root in roots if root and not is_shipped(root))
    return [each for root in own for each in functions_used(root) if not is_shipped(each)]


@cache
def _uses_without_test(code: CodeType, attribute: str) -> bool:
    """Whether `code` reads the attribute, but never tests whether it is 0."""
    steps, names = [*get_instructions(code)], {attribute}
    reads = [(a, b) for a, b in pairwise(steps) if (a.opname, a.argval) == ("LOAD_ATTR", attribute)]
    # From Python 3.13 on, one instruction can hold two names, as "first, second".
    stores = (after for _, after in reads if after.opname.startswith("STORE_FAST"))  # `step = lr`
    names |= {store.argrepr.split(", ")[0] for store in stores}
    for step, after, later in zip(steps, steps[1:], steps[2:], strict=False):
        is_test = any(word in after.opname for word in ("TRUE", "FALSE", "COPY", "BOOL", "_NOT"))
        is_compared = after.argval == 0 and later.opname == "COMPARE_OP"
        is_read = step.argrepr.split(", ")[-1] in names
        if is_read and (is_compared or (is_test and "NONE" not in after.opname)):
            return False
    return bool(reads)
