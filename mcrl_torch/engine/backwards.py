"""`reversed` for compiled rules. Numba does not have it, and many updates go backwards in time."""

from typing import Any

from numba import types
from numba.extending import overload


@overload(reversed, strict=False)
def _reversed(items: Any) -> Any:
    if isinstance(items, types.RangeType):
        return lambda items: range(
            items.start + (len(items) - 1) * items.step, items.start - items.step, -items.step
        )
    if isinstance(items, types.Array | types.List):
        return lambda items: items[::-1]
    return None
