"""What commands print: messages in the user's language, and progress bars on long work."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from xl_tobnn import progress
from xl_tobnn.atomic import file_errors
from xl_tobnn.text import Lang, Text, say, system_language

_QUIET_SECONDS = 0.5


def words(en: str, zh: str) -> str:
    """Help text in the system's language."""
    return Text(en, zh).say(system_language())


def tell(message: object, lang: Lang | None = None, end: str = "\n") -> None:
    """A reader that stops early, as `head` does, is no failure, and the command goes on to write its files."""
    with file_errors("stdout"):
        try:
            print(say(message, lang or system_language()), end=end, flush=True)
        except OSError as error:
            # What is left in the buffer would fail again on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):
                raise


def warn(message: object, lang: Lang | None = None) -> None:
    """On standard error, which keeps notes out of piped results."""
    print(say(message, lang or system_language()), file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[None]:
    """A bar per running task on a terminal. Quick commands never pay for importing rich."""
    started = time.monotonic()
    tasks: dict[str, Any] = {}
    bars: Any = None

    def show(task: Text, done: int, total: int) -> None:
        nonlocal bars
        if not sys.stderr.isatty() or time.monotonic() - started < _QUIET_SECONDS:
            return
        if bars is None:
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=True, markup=False, soft_wrap=True)
            bars = stack.enter_context(
                Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty())
            )
        name = task.say(system_language())
        if name not in tasks:
            tasks[name] = bars.add_task(name.replace("[", r"\["))
        bars.update(tasks[name], completed=done, total=total, visible=done < total)

    with ExitStack() as stack, progress.listening(show):
        yield
