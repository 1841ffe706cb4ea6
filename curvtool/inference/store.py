"""A saved model: a folder of `model.json` and `weights.safetensors`, which executes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from curvtool.errors import InputError
from curvtool.inference.profile import Profile
from curvtool.inference.vetting import check_harmless
from curvtool.registry import MODELS
from curvtool.utils.files import atomic, read_json, write_bytes, write_json

FORMAT_VERSION = 1
DESCRIPTION = "model.json"
WEIGHTS = "weights.safetensors"
MAX_DESCRIPTION_BYTES = 1_000_000


def plain_state(model: nn.Module) -> dict[str, Tensor]:
    """The weights, under the names that they have when no child is wrapped for several ranks."""
    wrapped = [
        f"{name}." for name, child in model.named_children()
        if isinstance(child, nn.parallel.DistributedDataParallel)
    ]  # fmt: skip
    state = {}
    for key, value in model.state_dict().items():
        name = key.replace(".module.", ".", 1) if key.startswith(tuple(wrapped)) else key
        state[name] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
    return state


def load_plain_state(model: nn.Module, state: dict[str, Tensor]) -> None:
    """Strictly: MMEngine's own loading accepts weights of which no name matches."""
    names = dict(zip(plain_state(model), model.state_dict(), strict=True))
    model.load_state_dict({names.get(key, key): value for key, value in state.items()})


def _write(folder: Path, weights: bytes, description: dict) -> None:
    """The description goes first and comes back last, so a folder that has one is whole.

    Both files are on the disk before that, so a full disk leaves an earlier model as it was.
    """
    with atomic(folder / DESCRIPTION) as new_description, atomic(folder / WEIGHTS) as new_weights:
        write_bytes(new_weights, weights)
        write_json(new_description, description)
        (folder / DESCRIPTION).unlink(missing_ok=True)


def save_model(model: Any, folder: Path, **facts: Any) -> None:
    config = dict(type=type(model).__name__, **model.portable_config())
    description = dict(format_version=FORMAT_VERSION, model=config, **facts)
    _write(folder, save(plain_state(model)), description)


def copy_model(source: Path, target: Path, **facts: Any) -> None:
    description = read_description(source) | facts
    _write(target, (source / WEIGHTS).read_bytes(), description)


def read_description(folder: Path) -> dict:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise InputError(f"{folder}: is not a curvtool model (it has no {DESCRIPTION})")
    if path.stat().st_size > MAX_DESCRIPTION_BYTES:
        raise InputError(f"{path}: is too large to describe a model")
    try:
        description = read_json(path)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is damaged ({error})") from error
    match description:
        case {"format_version": int(version)} if version > FORMAT_VERSION:
            raise InputError(
                f"{path}: has format {version}, and this curvtool reads up to {FORMAT_VERSION}; "
                "upgrade curvtool"
            )
        case {"format_version": int(), "model": {"type": str()}}:
            # Nor a pipe or a device, on which reading would never end.
            if not (folder / WEIGHTS).is_file():
                raise InputError(f"{folder}: is not a whole model (it has no file {WEIGHTS})")
            # Edges were once levelled against the whole image, which made widths depend on it.
            description["model"].pop("level_edges", None)
            return description
    raise InputError(f"{path}: is damaged, or is not curvtool's (it lacks a format or a model)")


def read_profile(folder: Path, description: dict) -> Profile:
    try:
        return Profile.of(description.get("profile"))
    except (InputError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{folder / DESCRIPTION}: its profile is damaged ({_cause(error)})"
        ) from error


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[:200]


@contextmanager
def _reading_weights(folder: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, OSError, RuntimeError) as error:
        raise InputError(
            f"{folder / WEIGHTS}: does not hold this model's weights ({_cause(error)})"
        ) from error


def load_model(folder: Path, device: torch.device) -> Any:
    path, config = folder / DESCRIPTION, read_description(folder)["model"]
    with _reading_weights(folder):
        state = load_file(folder / WEIGHTS)
    try:
        values = sum(tensor.numel() for tensor in state.values())
        check_harmless(config, len(state), values)
        model = MODELS.build(config)
    except Exception as error:  # Constructors raise many unrelated types on senseless arguments.
        raise InputError(f"{path}: cannot be loaded ({_cause(error)})") from error
    with _reading_weights(folder):
        load_plain_state(model, state)
    return model.to(device).to(memory_format=torch.channels_last).eval()
