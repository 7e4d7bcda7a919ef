"""An option that is one of a few words, in a form that compiled code can test quickly.

A rule writes `agent.ties == "first"`. Comparing text at every step would be slow, so compiled
rules get one flag (true or false) for each word, and the comparison reads a flag.
"""

import operator
from collections import namedtuple
from functools import cache
from typing import Any

from numba import types
from numba.core.errors import TypingError
from numba.extending import models, overload, register_model, typeof_impl

from mcrl_torch.engine.compiler import is_compiling
from mcrl_torch.engine.source import digest


class Choice(str):
    """The chosen word. Each of the option's words is also a flag, as in `agent.ties.first`."""

    _flags: Any  # the named tuple that compiled rules get


@cache
def choices(words: tuple[str, ...]) -> dict[str, Choice]:
    """For each of an option's `words`, what a rule sees when that word is chosen."""
    name = f"Flags_{digest(words)}"  # Numba's cache finds the class again by this name
    flags = globals().setdefault(name, namedtuple(name, words, rename=True, module=__name__))
    flags._words = words
    typeof_impl.register(flags, lambda *_: FlagsType(types.boolean, len(words), flags))
    made = {word: Choice(word) for word in words}
    for chosen in made.values():
        chosen._flags = flags(*(word == chosen for word in words))
        vars(chosen).update(chosen._flags._asdict())
    return made


def for_compiler(value: Any) -> Any:
    """A `Choice` as its flags. Any other value as it is."""
    return value._flags if isinstance(value, Choice) and is_compiling() else value


class FlagsType(types.NamedUniTuple):
    """The flags' own Numba type. With a plain tuple, `flags == "first"` would always be false."""


register_model(FlagsType)(models.UniTupleModel)


@overload(operator.eq, prefer_literal=True, strict=False)
def _equals(left: Any, right: Any) -> Any:
    if isinstance(right, FlagsType) and not isinstance(left, FlagsType):
        return lambda left, right: right == left
    if not isinstance(left, FlagsType):
        return None
    words = left.instance_class._words
    if not isinstance(right, types.StringLiteral):
        raise TypingError('compare an option with one quoted word, as in agent.ties == "first"')
    if right.literal_value not in words:
        raise TypingError(f"{right.literal_value!r} is not one of the words {', '.join(words)}")
    place = words.index(right.literal_value)
    return lambda left, right: left[place]


@overload(operator.ne, prefer_literal=True, strict=False)
def _differs(left: Any, right: Any) -> Any:
    if isinstance(left, FlagsType) or isinstance(right, FlagsType):
        return lambda left, right: not left == right  # noqa: SIM201
    return None
