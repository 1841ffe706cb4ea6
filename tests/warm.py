"""Imported by the server of `tests.processes`: one tiny run loads all that its forks will need."""

import io
import os
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

os.environ["CUDA_VISIBLE_DEVICES"] = ""  # A process that has used a GPU cannot fork.

import curvtool
from tests.toy import FAST, write_drive

with (
    tempfile.TemporaryDirectory() as folder,
    redirect_stdout(io.StringIO()),
    redirect_stderr(io.StringIO()),
):
    os.environ.update(CURVTOOL_DATA=str(write_drive(Path(folder))), CURVTOOL_CACHE=folder)
    curvtool.train("drive/yolo_fast", Path(folder, "run"), FAST)
