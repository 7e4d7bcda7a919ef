"""Work that runs in a thread of its own, until the next change on the page cancels it."""

import logging
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from mcrl_torch.cli.exits import EXPECTED, one_line


@dataclass(eq=False)
class Work:
    """One piece of work. Its thread writes these fields, and the page reads them."""

    share: float | None = None  # the part that is done; None while it prepares
    view: Any = None  # what there is to draw so far
    error: str = ""
    is_over: bool = False
    is_cancelled: bool = False

    def report(self, share: float) -> None:
        """Record the progress. If the work was cancelled, raise an error that ends it."""
        if self.is_cancelled:
            raise CancelledError
        self.share = share


class Worker:
    """Does one piece of work at a time. Only the newest, `work`, matters."""

    def __init__(self) -> None:
        self.work, self._thread = Work(), ThreadPoolExecutor(1)

    def start(self, function: Callable[[Work], None]) -> None:
        """Cancel the work that is running, and call `function` with a new `Work`."""
        self.cancel()
        self.work = Work()
        self._thread.submit(_attempt, function, self.work)

    def cancel(self) -> None:
        """Make the work stop at its next `report`."""
        self.work.is_cancelled = True


def _attempt(function: Callable[[Work], None], work: Work) -> None:
    try:
        if not work.is_cancelled:
            function(work)
    except CancelledError:
        pass
    except Exception as error:
        work.error = one_line(error)
        if not isinstance(error, EXPECTED):  # a bug: keep its traceback, and keep the page working
            logging.exception("The playground failed")
    finally:
        work.is_over = True
