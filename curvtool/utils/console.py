"""What a person sees. Only the first rank speaks."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


def _is_first_rank() -> bool:
    return os.environ.get("RANK", "0") == "0"


def _print(text: str, stream: TextIO) -> None:
    """A path that the terminal's encoding lacks must not end a run."""
    if _is_first_rank():
        encoding = stream.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def say(text: str) -> None:
    _print(text, sys.stdout)


def warn(text: str) -> None:
    _print(f"warning: {text}", sys.stderr)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(title: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """Yields the function that counts one more. Without a terminal, long work prints each tenth."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
    )
    is_live = _is_first_rank() and console.is_terminal
    bar = Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not is_live
    )
    with bar:
        task_id = bar.add_task(title, total=total, completed=done)
        task, told_at = bar.tasks[0], 0.0

        def advance() -> None:
            nonlocal told_at
            bar.advance(task_id)
            is_due = task.completed % max(total // 10, 1) == 0 and (task.elapsed or 0) > told_at + 5
            if is_due and not is_live and _is_first_rank() and task.time_remaining:
                told_at = task.elapsed or 0
                left = duration(task.time_remaining)
                print(
                    f"  {title}: {task.completed}/{total}, {left} left", file=sys.stderr, flush=True
                )

        yield advance
