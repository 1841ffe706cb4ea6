"""What the benchmarks work on."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from timing import Timer

import curvtool
from curvtool.apis.fit import CONFIG
from curvtool.datasets.layouts import data_path
from curvtool.imaging.images import read_mask, read_pixels
from curvtool.imaging.pairing import list_images
from curvtool.inference.predictor import Predictor
from curvtool.inference.store import save_model
from curvtool.pipeline.config import load_config
from curvtool.pipeline.plan import Plan
from curvtool.registry import MODELS

# A child's peak starts at its parent's, so a small process stands between this one and it.
PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Bench:
    timer: Timer
    scratch: Path
    #: A model that was fitted to DRIVE. Without one, `fit`'s network runs with random weights.
    trained: Path | None = None

    @cached_property
    def model(self) -> Path:
        if self.trained:
            return self.trained
        save_model(MODELS.build(Plan(load_config(CONFIG))["model"]), self.scratch / "model")
        return self.scratch / "model"

    @cached_property
    def predictor(self) -> Predictor:
        return curvtool.load(self.model)

    @cached_property
    def image(self) -> np.ndarray:
        """DRIVE's first test image, in 8 bits."""
        return read_pixels(files("DRIVE/test/images")[0])

    @cached_property
    def mask(self) -> np.ndarray:
        """The true mask of `image`."""
        return read_mask(files("DRIVE/test/1st_manual")[0])

    def empty_cache(self) -> None:
        """What runs next, here or as a command, finds no stage built."""
        os.environ["CURVTOOL_CACHE"] = str(self.new_folder())

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def folder_of(self, paths: Sequence[Path], count: int) -> Path:
        """A folder of `count` numbered files, which are copies of `paths` in turn."""
        folder = self.new_folder()
        for index, path in enumerate(islice(cycle(paths), count)):
            shutil.copyfile(path, folder / f"{index}{path.suffix}")
        return folder


def files(folder: str, suffix: str = "") -> list[Path]:
    """The images of a folder under `$CURVTOOL_DATA`."""
    return [path for path in list_images([data_path(folder)]) if path.name.endswith(suffix)]


def python(*arguments: object) -> str:
    """Runs a new Python, and returns what it printed."""
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"python {' '.join(map(str, arguments))} failed:\n{done.stderr}")
    return done.stdout


def command(*arguments: object) -> str:
    return python("-m", "curvtool", *arguments)


def peak_memory(*arguments: object) -> float:
    """The most bytes that a `curvtool` command had resident."""
    peak = int(python("-c", PEAK_OF_CHILD, sys.executable, "-m", "curvtool", *arguments))
    return peak * (1 if sys.platform == "darwin" else 1024)
