import itertools
import json
import sys
import time

import cv2
import numpy as np
import pytest

from curvtool.annotate import jobs, learner, masks, overview
from curvtool.annotate.workspace import Workspace
from curvtool.imaging.geometry import blur
from curvtool.imaging.images import write_image
from tests.annotate import stand_in


@pytest.fixture
def waves():
    """The points of three wavy curves that cross a 120 x 160 image."""
    columns = np.arange(160)
    return [np.column_stack([row + 9 * np.sin(columns / 14), columns]) for row in (22, 60, 98)]


@pytest.fixture
def image(waves, tmp_path):
    """The curves, dark on grey, as `a.png`."""
    lines = np.zeros((120, 160), np.float32)
    cv2.polylines(lines, [np.rint(wave[:, ::-1]).astype(np.int32) for wave in waves], False, 1, 2)
    noise = np.random.default_rng(0).normal(0, 0.02, lines.shape)
    write_image(tmp_path / "a.png", 0.65 - 0.4 * blur(lines, 0.8) + noise)
    return tmp_path / "a.png"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


class Bench(Workspace):
    """With short ways to ask. `image` is a file's name, and by default the first image."""

    names = itertools.count()
    wait_until = staticmethod(wait_until)
    state, strip = overview.state, overview.strip

    def id_of(self, image=None):
        return next(key for key, item in self.items.items() if image in (None, item.name))

    def edit(self, action, image=None, kind="curves", **details):
        name = f"stroke {next(self.names)}"
        self.act(action, dict(id=name, image=self.id_of(image), kind=kind) | details)
        return name

    def settled(self, image=None):
        """The state, once the work is done and the mask is up to date."""

        def quiet():
            state = self.state(self.id_of(image))
            return not state["work"]["job"] and state["image"]["mask_is_current"] and state

        return wait_until(quiet)

    def fitted(self):
        """What the stand-in for `fit` was given."""
        self.act("fit", {})
        self.settled()
        return json.loads((self.shelf.folder / "weights.safetensors").read_text())


@pytest.fixture
def opened():
    """Opens workspaces, and closes them afterwards."""
    benches = []
    yield lambda *args, **options: benches.append(Bench(*args, **options)) or benches[-1]
    for one in benches:
        one.close()


@pytest.fixture
def bench(opened, monkeypatch):
    """As `opened`, with stand-ins for the models and for fitting, which starts only when asked."""
    monkeypatch.setattr(masks, "models", lambda: stand_in)
    monkeypatch.setattr(jobs, "COMMAND", [sys.executable, "-u", stand_in.__file__])
    monkeypatch.setattr(jobs.Worker, "warm_up", lambda _: None)
    monkeypatch.setattr(learner, "PAUSE_SECONDS", 3600)
    return opened
