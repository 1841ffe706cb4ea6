"""Runs `curvtool fit` and then `curvtool predict`, each as a process that can be stopped."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from curvtool.annotate.trace import Trace
from curvtool.errors import CurvtoolError, InputError
from curvtool.imaging.images import read_mask
from curvtool.imaging.pairing import list_masks
from curvtool.imaging.selection import DEFAULT, Selection

# In the model's folder: the trace as it was when the fit began, so that drawing can go on.
# It also marks the folder as one that the page may fit into again.
SNAPSHOT = ".trace.png"
# `models.store` names it too, but importing that would load PyTorch before the page opens.
DESCRIPTION = "model.json"
# As `console.progress` prints it.
COUNT = re.compile(r": (\d+)/(\d+)\b")


class Fitting:
    """`phase` goes from "idle" through "fitting" and "predicting" to "done", "stopped" or "failed".

    `options` are further arguments of `curvtool fit`. Both commands get the `selection`.
    """

    def __init__(
        self,
        image: Path,
        model: Path,
        options: Sequence[str] = (),
        overwrite: bool = False,
        selection: Selection = DEFAULT,
    ) -> None:
        if model.exists() and not model.is_dir():
            raise InputError(f"{model}: is a file; a model is a folder")
        has_model = (model / DESCRIPTION).exists()
        if any(model.glob("[!.]*")) and not (has_model or (model / SNAPSHOT).exists()):
            raise InputError(f"{model}: holds other files; choose another folder with --model")
        self.image, self.model, self.options = image, model, options
        self._selection = [f"--{k}={v}" for k, v in asdict(selection).items() if v is not None]
        self.may_replace = overwrite or (model / SNAPSHOT).exists()
        self.phase, self.prediction_version = "idle", 0
        self.prediction: np.ndarray | None = None
        self._log: list[str] = []
        self._started = self._ended = 0.0
        self._lock = threading.RLock()
        self._stopping = False
        self._process: subprocess.Popen[str] | None = None
        self._thread: threading.Thread | None = None

    @property
    def is_busy(self) -> bool:
        return self.phase in ("fitting", "predicting")

    def status(self) -> dict[str, Any]:
        log = self._log[-200:]
        count = COUNT.search(log[-1]) if log and self.phase == "fitting" else None
        return dict(
            phase=self.phase,
            busy=self.is_busy,
            log=log,
            fraction=int(count[1]) / int(count[2]) if count else None,
            seconds=round((time.monotonic() if self.is_busy else self._ended) - self._started),
        )

    def show_earlier_model(self) -> None:
        if (self.model / DESCRIPTION).exists():
            self._start("predicting")

    def fit(self, trace: Trace) -> None:
        if self.is_busy:
            raise InputError("A fit is already running")
        if not trace.lines.any():
            raise InputError("Trace the curves first")
        if (self.model / DESCRIPTION).exists() and not self.may_replace:
            raise InputError(
                f"{self.model}: holds a model that was made elsewhere; start annotate with "
                "--overwrite to replace it, or with another --model"
            )
        trace.save_as(self.model / SNAPSHOT)
        self.may_replace = True
        self._start("fitting", trace.path)

    def stop(self) -> None:
        """Not by SIGINT, on which `fit` would replace the last model with a partial one."""
        with self._lock:
            self._stopping = True
            if self._process:
                self._process.terminate()
        if self._thread:
            self._thread.join()

    def _start(self, phase: str, trace: Path | None = None) -> None:
        self.phase, self._log, self._stopping = phase, [], False
        self._started = time.monotonic()
        self._thread = threading.Thread(target=self._work, args=[trace])
        self._thread.start()

    def _work(self, trace: Path | None) -> None:
        # Absolute, or a name that starts with a dash would be taken for an option.
        image, model = self.image.absolute(), self.model.absolute()
        outcome = "failed"
        try:
            if trace:
                snapshot = model / SNAPSHOT
                arguments = [image, snapshot, "-o", model, "--overwrite", *self.options]
                self._run("fit", arguments, {snapshot: trace, model: self.model})
            self.phase = "predicting"
            with tempfile.TemporaryDirectory(prefix="curvtool-") as folder:
                self._run("predict", [model, image, "-o", folder], {folder: "the page"})
                self.prediction = read_mask(list_masks([folder])[0])
            self.prediction_version += 1
            outcome = "done"
        except (CurvtoolError, OSError) as error:
            self._log.append(str(error))
            outcome = "stopped" if self._stopping else "failed"
        finally:
            self._ended, self.phase = time.monotonic(), outcome

    def _run(self, command: str, arguments: Sequence[Any], names: dict[Any, Any]) -> None:
        """`names` are put in place of paths that mean nothing to the user."""
        with self._lock:
            if self._stopping:
                raise CurvtoolError("Stopped")
            process = self._process = subprocess.Popen(
                [sys.executable, "-m", "curvtool", command, *arguments, *self._selection],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                env=os.environ | dict(PYTHONIOENCODING="utf-8", TTY_COMPATIBLE="0"),
                start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
            )
        with process:
            for line in process.stdout or ():
                for path, name in names.items():
                    line = line.replace(str(path), str(name))
                self._log.append(line.rstrip())
        if process.returncode == 1 and self._log:  # Its last line names the cause.
            raise CurvtoolError(self._log.pop().removeprefix("curvtool: error: "))
        if process.returncode:
            ending = f"curvtool {command} ended with status {process.returncode}"
            raise CurvtoolError("Stopped" if self._stopping else ending)
