"""Each run in a process of its own, so that a crash or a leak ends with it.

The processes are forked from a server that has imported torch and never used it. That saves the
seconds of a start, and unlike a fork of this process it inherits no thread pool and no CUDA state.
"""

import multiprocessing
import os
import sys
import traceback
from collections.abc import Generator, Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import cv2
import torch
from filelock import FileLock
from mmengine.utils import import_modules_from_strings

from curvtool.tables.perform import RESULT, perform
from curvtool.tables.runs import Run, one_line
from curvtool.utils.heap import keep_freed_memory

OUTPUT, ERROR = "output.txt", "error.txt"
# An optimizer imports the last on its first use.
PRELOADED = [__name__, "curvtool.networks", "curvtool.pipeline.stages", "torch._dynamo"]
# How long a run that was interrupted may take to save its checkpoint.
GRACE_SECONDS = 10


def perform_all(
    runs: Sequence[Run], root: Path, jobs: int
) -> Generator[tuple[Run, str], None, None]:
    """Yields each run as it ends, with why it failed or else "". Its folder is `root/<name>`."""
    context: Any = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
    context.set_forkserver_preload(PRELOADED)
    threads = max(torch.get_num_threads() // jobs, 1)
    waiting, active = list(runs), dict[int, tuple[Run, Any]]()
    try:
        while waiting or active:
            while waiting and len(active) < jobs:
                run = waiting.pop(0)
                (root / run.name).mkdir(parents=True, exist_ok=True)
                (root / run.name / ERROR).unlink(missing_ok=True)
                arguments = (run, root / run.name, threads, dict(os.environ))
                process = context.Process(target=_work, args=arguments)
                process.start()
                active[process.sentinel] = run, process
            for sentinel in wait(list(active)):
                run, process = active.pop(sentinel)  # type: ignore[arg-type]
                process.join()
                yield run, _failure(root / run.name, process.exitcode)
    finally:
        for _, process in active.values():
            process.join(GRACE_SECONDS)
            process.terminate()


def _failure(folder: Path, exit_code: int) -> str:
    if (folder / RESULT).exists():
        return ""
    if (folder / ERROR).exists():
        return (folder / ERROR).read_text(encoding="utf-8")
    return f"its process ended with status {exit_code}"


def _work(run: Run, folder: Path, threads: int, environment: dict[str, str]) -> None:
    # The server's environment is that of the first table that this program ran.
    os.environ.clear()
    os.environ.update(environment)
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    keep_freed_memory()
    # The lock is against a second command with the same output folder.
    with FileLock(folder / ".lock"), (folder / OUTPUT).open("ab") as output:
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
        try:
            import_modules_from_strings(**run.config.get("custom_imports", dict(imports=None)))
            if not (folder / RESULT).exists():
                perform(run, folder)
        except Exception as error:
            traceback.print_exc()
            (folder / ERROR).write_text(one_line(error), encoding="utf-8")
            sys.exit(1)
