"""The background work: a refit soon after each change of strokes, and "Run on all"."""

import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from curvtool.annotate.catalog import Item
from curvtool.annotate.fitting import FitOptions, Fitting
from curvtool.annotate.jobs import Clock, StoppedError, Worker
from curvtool.annotate.results import Results, as_typed
from curvtool.annotate.shelf import Shelf
from curvtool.annotate.strokes import CURVES
from curvtool.annotate.worker import ERROR
from curvtool.errors import CurvtoolError, InputError

# A fit starts when no stroke has come for this long.
PAUSE_SECONDS = 3.0
# The first guess at each job's time. After that, a job is expected to take as long as it last did.
EXPECTED_SECONDS = dict(fit=25.0, refit=8.0, run_per_image=0.6)
WROTE = "Wrote masks and overlays of "


class Learner:
    """`job` is "", "fit" or "run". `ending` says how the last one ended, unless it went well."""

    def __init__(
        self, shelf: Shelf, results: Results, items: Callable[[], list[Item]], options: FitOptions
    ) -> None:
        self.shelf, self.results, self.items, self.options = shelf, results, items, options
        self.job, self.ending, self.failure = "", "", ""
        self._fit_at: float | None = None
        self._wants_run = self._is_closed = False
        self._expected, self._clock = dict(EXPECTED_SECONDS), Clock(0)
        self._log: list[str] = []
        self._worker, self._changed = Worker(), threading.Condition()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def is_learning(self) -> bool:
        """Whether there are strokes that a coming or running fit will take up."""
        return self._fit_at is not None or self.job == "fit" or self.ending == "no curves"

    def status(self) -> dict[str, Any]:
        with self._changed:
            job = self.job or ("fit" if self._fit_at is not None else "run" * self._wants_run)
            status = dict(job=job, will_run=self._wants_run or job == "run", log=self._log[-200:])
            status |= dict(ending=self.ending, failure=self.failure)
            return status | (self._clock.read() if self.job else dict(fraction=0))

    def fit(self, at_once: bool = False) -> None:
        if self.shelf.refusal:
            return
        with self._changed:
            if not (at_once and self.job == "fit"):
                self._fit_at = time.monotonic() + (0 if at_once else PAUSE_SECONDS)
                self._ask()

    def run(self) -> None:
        """After the fit, if one is due."""
        with self._changed:
            if self.ending == "no curves" and self._fit_at is None:
                raise InputError(
                    "Accept or draw one curve first, or your rejections would not count"
                )
            self._wants_run = self.job != "run"
            self._ask()

    def stop(self) -> None:
        with self._changed:
            if self.job or self.is_learning or self._wants_run:
                self._fit_at, self._wants_run = None, False
                if self.job:
                    self._worker.stop()
                else:
                    self.ending = "stopped"
                self._changed.wait_for(lambda: not self.job)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._worker.stop()
        self._thread.join()

    def _ask(self) -> None:
        if not (self.job or self._is_closed):
            self._worker.warm_up()
        self._changed.notify_all()

    def _work(self) -> None:
        while job := self._next_job():
            ending, failure = "failed", "See the terminal"
            try:
                ending, failure = self._fit() if job == "fit" else self._run(), ""
            except StoppedError:
                ending, failure = "stopped", ""
            except Exception as error:  # Whatever went wrong, the next job may go well.
                failure = str(error) if isinstance(error, CurvtoolError | OSError) else repr(error)
            with self._changed:
                self.job, self.ending, self.failure = "", ending, failure
                self._wants_run &= not ending  # Not with a model that lacks the last strokes.
                self._changed.notify_all()

    def _next_job(self) -> str:
        with self._changed:
            while not (self._is_closed or self.job):
                wait = None if self._fit_at is None else self._fit_at - time.monotonic()
                if wait is not None and (wait <= 0 or self._wants_run):
                    self.job, self._fit_at = "fit", None
                elif self._wants_run:
                    self.job, self._wants_run = "run", False
                else:
                    self._changed.wait(wait)
            if self._is_closed:
                return ""
            self._worker.resume()
            self._log, self.ending, self.failure = [], "", ""
            self._clock = Clock(self._expected["fit"])
            return self.job

    def _fit(self) -> str:
        with tempfile.TemporaryDirectory(prefix="curvtool-") as scratch:
            fitting = Fitting(self.shelf, self.items(), self.options, Path(scratch).resolve())
            if not any(CURVES in files for files in fitting.lessons.copies.values()):
                return "no curves" if fitting.lessons.copies else "no strokes"
            kind = "refit" if fitting.goes_on else "fit"
            self._clock = Clock(60 * (self.options.minutes or 0) or self._expected[kind])
            if self._do(fitting.job(), fitting.legible):
                raise InputError(self._lines(ERROR)[-1])
            self._expected[kind] = self._clock.seconds
            fitting.finish(self._lines("warning: "))
            with self._changed:  # So that Stop comes wholly before the new model, or after it.
                self._worker.check()
                self.shelf.install(fitting.model)
        return ""

    def _run(self) -> str:
        count = len(self.items())
        self._clock = Clock(3 + count * self._expected["run_per_image"])
        basis, commands = self.results.basis(self.shelf), self.results.commands(self.shelf)
        self.results.set_tables_aside()
        self.shelf.mark_used()
        predict, measure = (dict(kind="command", argv=command) for command in commands)
        # One bad file gives a status of 1 too, and must not cost the others their table.
        if not self._do(predict) or any(line[0] != "0" for line in self._lines(WROTE)):
            self._do(measure)
        if not self.results.are_there:
            raise InputError([*self._log, *self._lines(ERROR)][-1])
        self._expected["run_per_image"] = self._clock.seconds / count
        starts = (ERROR, "warning: ", "curvtool: warning: ")
        warnings = [*dict.fromkeys(line for start in starts for line in self._lines(start))]
        typed = [*map(as_typed, commands)]
        self.shelf.choose(run=dict(commands=typed, basis=basis, warnings=warnings))
        return ""

    def _do(self, job: dict[str, Any], legible: Callable[[str], str] = str) -> int:
        def hear(line: str) -> None:
            self._clock.hear(line)
            self._log.append(legible(line))

        return self._worker.run(job, hear)

    def _lines(self, start: str) -> list[str]:
        return [line.removeprefix(start) for line in self._log if line.startswith(start)]
