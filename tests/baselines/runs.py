"""Tiny runs of the baselines. As a script, it checks that they resume under two ranks."""

import os
import socket
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
import torch.multiprocessing

import curvtool
import curvtool.baselines
import tests.faults  # noqa: F401
from curvtool.engine.ranks import launched, wait_for_all

TINY = {
    "train_cfg.max_iters": 4,
    "train_dataloader.batch_size": 4,
    "train_dataloader.dataset.size": 32,
    "model.network.widths": [4, 8],
}
# Methods with state beyond the segmentor, set so that it matters within four steps.
STATEFUL = {
    "ustm": {"method.passes": 2, "method.factor": 100},
    "scribble2label": {"method.confidence": 0.5, "traced": "all"},
    "dast": {"method.memory": 2, "method.selected": 0.5, "method.rise": [0, 0]},
    "coteaching": {"method.rise": [0, 0]},
}


def weights(name, folder, settings):
    model = curvtool.train(f"drive/{name}", folder, TINY | settings, test=False)
    return (model / "weights.safetensors").read_bytes()


def check_resuming(name, folder):
    settings = STATEFUL[name] | {
        "segmenter.checkpoint_seconds": 0,
        "custom_hooks": [dict(type="Fault")],
    }
    with patch.dict(os.environ, CURVTOOL_CACHE=str(folder / "other cache")):
        unbroken = weights(name, folder / "unbroken", settings)
    with patch.dict(os.environ, FAULT="stop@3"), pytest.raises(OSError, match="power"):
        weights(name, folder / "broken", settings)
    wait_for_all()
    assert weights(name, folder / "resumed", settings) == unbroken
    assert "resumed at step 2" in (folder / "resumed/logs/segmenter.log").read_text()


def _rank(rank, folder):
    os.environ |= dict(RANK=str(rank), LOCAL_RANK=str(rank))
    with launched("pytorch"):
        for name in STATEFUL:
            check_resuming(name, folder / name)
        for name in ("dbdm", "tree_energy", "clsls"):
            weights(name, folder / name, teacher_of(name))


def teacher_of(name):
    loader = {f"teacher.{key}": value for key, value in TINY.items() if "dataloader" in key}
    return loader if name == "clsls" else {}


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    os.environ |= dict(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port), WORLD_SIZE="2")
    # Forked, so that the ranks share the seconds that importing takes.
    torch.multiprocessing.start_processes(_rank, (Path(sys.argv[1]),), 2, start_method="fork")
