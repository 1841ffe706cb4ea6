"""Checks on a saved model's description, which may come from a stranger, before it is built."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import torch
from mmengine.model import BaseModel
from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook
from torch.overrides import TorchFunctionMode

from curvtool.registry import MODELS

# Constructors loop over their whole numbers, so their sum is limited. A preprocessor's limit is
# lower, since they are pixels, and no weights have to bear them out.
MAX_SUM, MAX_PREPROCESSOR_SUM = 1_000_000, 500
# What a network may hold beyond its file: tables that it computes, and layers that it drops.
SPARE_VALUES, SPARE_TENSORS = 20_000_000, 1000
# Images are padded to a multiple of this, at most.
MAX_MULTIPLE = 1024


class _NoRandomFill(TorchFunctionMode):
    """On the meta device, `normal_` imports torch's compiler, which takes half a second."""

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict | None = None
    ) -> Any:
        return args[0] if func is torch.Tensor.normal_ else func(*args, **(kwargs or {}))


def _values(config: Any) -> Iterator[Any]:
    yield config
    if isinstance(config, dict | list):
        for item in config.values() if isinstance(config, dict) else config:
            yield from _values(item)


def _whole_sum(config: Any) -> int:
    return sum(abs(value) for value in _values(config) if isinstance(value, int))


def _named_types(config: dict) -> list[Any]:
    """The classes to build. MMEngine imports and calls any dotted name in a type or a scope."""
    MODELS.import_from_location()
    found = []
    for part in _values(config):
        if isinstance(part, dict) and ("type" in part or "_scope_" in part):
            name = part.get("type")
            if "_scope_" in part or str(name) not in MODELS.module_dict:
                raise ValueError(
                    f"it needs {name!r}, which is not registered; if it is a plugin that you "
                    "trust, import its module first (on the command line, --plugin MODULE)"
                )
            found.append(MODELS.module_dict[name])
    return found


def check_harmless(config: dict, tensors: int, values: int) -> None:
    """Raise if building would call foreign code, open a file, or take far more memory than the
    saved weights, which are `values` numbers in `tensors` tensors."""
    kinds = _named_types(config)
    if not isinstance(config.get("threshold", 0), int | float):
        raise ValueError("its threshold is not a number")
    # Only trainable models open files when they are built: a LaMa inpainter, its `weights`.
    nested = [kind for kind in kinds[1:] if isinstance(kind, type) and issubclass(kind, BaseModel)]
    if nested or config.get("weights") is not None:
        raise ValueError("it names another file or model")
    if not all(kind.__module__.startswith("curvtool.") for kind in kinds):
        return  # The user chose to trust the plugin, which may need real tensors to be built.
    if (
        _whole_sum(config) > MAX_SUM
        or _whole_sum(config.get("preprocessor")) > MAX_PREPROCESSOR_SUM
    ):
        raise ValueError("its sizes are out of all proportion")

    made = 0

    def count(module: nn.Module, name: str, parameter: nn.Parameter) -> None:
        nonlocal made
        made += parameter.is_meta  # The hook also sees the models of other threads.
        if parameter.is_meta and made > tensors + SPARE_TENSORS:
            raise ValueError(f"it has far more than the {tensors} tensors of its weights")

    with ExitStack() as trial:
        trial.enter_context(register_module_parameter_registration_hook(count))
        trial.enter_context(torch.device("meta"))  # Shapes without memory.
        trial.enter_context(_NoRandomFill())
        model = MODELS.build(config)
    needed = sum(tensor.numel() for tensor in (*model.parameters(), *model.buffers()))
    if needed > values + SPARE_VALUES:
        raise ValueError(f"it needs {needed:,} numbers, and its weights hold {values:,}")
    if getattr(model, "size_multiple", 1) > MAX_MULTIPLE:
        raise ValueError(f"it would pad images to a multiple of more than {MAX_MULTIPLE} pixels")
