"""Handing jobs to the worker process, stopping them, and telling how long they will take."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from curvtool.annotate.worker import DONE
from curvtool.errors import CurvtoolError

COMMAND = [sys.executable, "-u", "-m", "curvtool.cli.annotate_worker"]
# As `console.progress` and the pipeline print it.
_DURATION = re.compile(r"(?:\d/\d+,|Expected training time: about) ([\d.]+) (s|min|h)\b")
_SECONDS = dict(s=1, min=60, h=3600)


class StoppedError(CurvtoolError):
    pass


class Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._lock, self._is_stopped = threading.RLock(), False

    def warm_up(self) -> None:
        """Let it load PyTorch before the first job comes."""
        self._start()

    def _start(self) -> subprocess.Popen[str]:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    COMMAND,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    encoding="utf-8",
                    errors="replace",
                    env=os.environ | dict(PYTHONIOENCODING="utf-8", TTY_COMPATIBLE="0"),
                    process_group=0,  # Out of reach of the terminal's Ctrl-C.
                )
            return self._process

    def run(self, job: dict[str, Any], hear: Callable[[str], None]) -> int:
        """The job's exit status. `hear` gets each line that it prints."""
        with self._lock:
            self.check()
            process = self._start()
        assert process.stdin
        with suppress(OSError):  # If it has died, its last words tell why.
            print(json.dumps(job, default=str), file=process.stdin, flush=True)
        for line in process.stdout or ():
            if line.startswith(DONE):
                return int(line.removeprefix(DONE))
            if line.strip():
                hear(line.rstrip())
        status = process.wait()
        self.check()
        raise CurvtoolError(f"The process ended with status {status}; see the log")

    def stop(self) -> None:
        """End the job, and refuse others until `resume`."""
        with self._lock:
            self._is_stopped = True
            if self._process:
                self._process.kill()
                self._process.wait()

    def resume(self) -> None:
        self._is_stopped = False

    def check(self) -> None:
        if self._is_stopped:
            raise StoppedError


class Clock:
    """One bar for a job of many stages. It only rises, at the pace that the time left allows."""

    def __init__(self, expected_seconds: float) -> None:
        self._started = self._read_at = time.monotonic()
        self._end, self._fraction = self._started + expected_seconds, 0.0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def hear(self, line: str) -> None:
        """The whole job takes at least as long as one of its stages says."""
        if match := _DURATION.search(line):
            self._end = max(self._end, time.monotonic() + float(match[1]) * _SECONDS[match[2]])

    def read(self) -> dict[str, float]:
        now = time.monotonic()
        left, passed = max(self._end - now, 1 + self.seconds / 10), now - self._read_at
        self._fraction += (1 - self._fraction) * passed / (passed + left)
        self._read_at = now
        return dict(fraction=self._fraction, seconds_left=round(left))
