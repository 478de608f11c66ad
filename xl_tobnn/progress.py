"""Long work says how far it is; whoever started it decides whether and where that shows."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from xl_tobnn.text import Text

Item = TypeVar("Item")
Listener = Callable[[Text, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Calls `listener(task, done, total)` for work inside this block. Tasks may nest."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(task: Text, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(task, done, total)


def track(items: Collection[Item], task: Text) -> Iterator[Item]:
    for done, item in enumerate(items):
        report(task, done, len(items))
        yield item
    report(task, len(items), len(items))
