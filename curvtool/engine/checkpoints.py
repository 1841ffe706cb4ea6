"""Checkpoints of plain types, replaced atomically and loaded strictly. They hold no config."""

import io
from pathlib import Path
from typing import Any

import torch
from torch import nn

from curvtool.errors import InputError
from curvtool.inference.store import (
    DESCRIPTION,
    WEIGHTS,
    load_plain_state,
    plain_state,
    read_description,
)
from curvtool.networks.weights import check_fit, read_tensors
from curvtool.utils.files import write_bytes


def _schedulers(runner: Any) -> list:
    built = runner.param_schedulers or []
    return [one for some in built.values() for one in some] if isinstance(built, dict) else built


def hooked_state(runner: Any) -> dict[str, Any]:
    """The weights, with what hooks add. `EMAHook` puts its average in their place."""
    state = dict(state_dict=plain_state(runner.bare_model))
    runner.call_hook("before_save_checkpoint", checkpoint=state)
    return state


def save_checkpoint(runner: Any, path: Path, steps_done: int) -> None:
    schedulers = [
        {key: value for key, value in scheduler.state_dict().items() if not callable(value)}
        for scheduler in _schedulers(runner)
    ]
    state = dict(
        hooked_state(runner),
        steps_done=steps_done,
        optimizer=runner.optim_wrapper.state_dict(),
        schedulers=schedulers,
    )
    # Through memory, so that a full disk is an OSError and not one of torch's internal errors.
    buffer = io.BytesIO()
    torch.save(state, buffer)
    write_bytes(path, buffer.getbuffer())


def load_checkpoint(runner: Any, path: Path) -> None:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises many unrelated types on damaged files
        raise InputError(f"{path}: is damaged; delete it, and its stage starts again") from error
    runner.call_hook("after_load_checkpoint", checkpoint=state)
    load_plain_state(runner.bare_model, state["state_dict"])
    runner.optim_wrapper.load_state_dict(state["optimizer"])
    for scheduler, saved in zip(_schedulers(runner), state["schedulers"], strict=True):
        scheduler.load_state_dict(saved)
    runner.train_loop.resume_at(state["steps_done"])


def load_start(model: nn.Module, source: str) -> None:
    """The weights to start from: a model folder, a file in one, or a checkpoint's `state_dict`."""
    path = Path(source).expanduser()
    path = path.parent if path.name == DESCRIPTION else path
    if not path.is_file():
        read_description(path)
        path /= WEIGHTS
    state = read_tensors(path, "give a model folder or a checkpoint")
    try:
        load_plain_state(model, state)
    except RuntimeError:
        check_fit(model, state, path)  # It names the first tensor at fault.
        raise
