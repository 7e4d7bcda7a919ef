"""Everything that a formula may contain, and advice on what people type instead."""

import math
import operator
import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, NamedTuple

import torch
from torch import Tensor


class Operation(NamedTuple):
    """A function, and its number of arguments."""

    function: Callable[..., Tensor]
    arity: int


def _binary(function: Callable[[Tensor, Tensor], Tensor]) -> Operation:
    """A torch function of two tensors, made to take plain numbers too and to return a number."""

    def apply(*pair: Any) -> Tensor:
        return function(*(torch.as_tensor(each, dtype=torch.float64) for each in pair)).double()

    return Operation(apply, 2)


CONSTANTS = {"pi": math.pi, "e": math.e}
NEGATE, POWER = Operation(operator.neg, 1), Operation(operator.pow, 2)
SUMS = {"+": Operation(operator.add, 2), "-": Operation(operator.sub, 2)}
PRODUCTS = {"*": Operation(operator.mul, 2), "/": Operation(operator.truediv, 2)}
COMPARISONS = {
    "<": _binary(torch.lt),
    "<=": _binary(torch.le),
    ">": _binary(torch.gt),
    ">=": _binary(torch.ge),
    "==": _binary(torch.eq),
    "!=": _binary(torch.ne),
}
FUNCTIONS = {
    name: Operation(getattr(torch, name), 1)
    for family in (
        ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
        ("exp", "log", "log2", "log10", "sqrt", "abs", "sigmoid", "relu", "erf"),
    )
    for name in family
} | {"ln": Operation(torch.log, 1), "min": _binary(torch.minimum), "max": _binary(torch.maximum)}

# If any word could be a variable, `xy` and `sinx` would become new variables with no error.
GREEK = "alpha|beta|gamma|delta|epsilon|eta|theta|lambda|mu|nu|rho|sigma|tau|phi|psi|omega"
VARIABLE = re.compile(rf"([A-Za-z]|{GREEK})_?([0-9]*)")

LOOKALIKES = {
    **dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "-"),
    **dict.fromkeys("\N{MULTIPLICATION SIGN}\N{ASTERISK OPERATOR}·⋅", "*"),
    **dict.fromkeys("[{", "("),
    **dict.fromkeys("]}", ")"),
    **{power: f"^{digit}" for digit, power in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{"÷": "/", "≤": "<=", "≥": ">=", "≠": "!=", "π": "pi", "√": "sqrt(...)", "|": "abs(...)"},
}


def alphabetical(variable: str) -> tuple[str, int, str]:
    """A sort key that ignores case, and puts x2 before x10."""
    letters = variable.rstrip("0123456789")
    return letters.rstrip("_").lower(), int(variable[len(letters) :] or -1), variable


def advice_on_character(character: str) -> str:
    """What to write in place of `character`, which no formula may hold."""
    if character in LOOKALIKES:
        return f"write {LOOKALIKES[character]} instead of {character}"
    if character == "=":
        return "write only what follows the =, or == to compare"
    return f"{character!r} cannot be part of a formula"


def advice_on_name(name: str, is_called: bool) -> str:
    """What to write in place of the unknown `name`. `is_called` says that ( follows it."""
    known = [*FUNCTIONS, *CONSTANTS]
    if name in ("np", "numpy", "math", "torch"):
        return f"write functions and constants without '{name}.'"
    if name[:-1] in FUNCTIONS and name[-1] in "xyz":
        return f"write {name[:-1]}({name[-1]})"
    if close := get_close_matches(name.lower(), known, n=1, cutoff=0.75):
        return f"did you mean {close[0]}?"
    if is_called:
        return f"the functions are {', '.join(FUNCTIONS)}"
    product = f"; for a product write {'*'.join(name)}" if name.isalpha() and len(name) < 4 else ""
    return f"a variable is one letter, like x, w2 or theta{product}"
