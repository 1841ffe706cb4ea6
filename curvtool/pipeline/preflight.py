"""What would stop a training stage, or be ignored by it, found before any stage is built."""

import copy
import math
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import torch

from curvtool.engine.runner import DEFAULT_HOOKS
from curvtool.engine.validation import CheckpointHook
from curvtool.errors import CurvtoolError, InputError, suggestion
from curvtool.evaluation.summary import UNITS
from curvtool.registry import HOOKS, LOOPS, MODELS
from curvtool.utils.device import default_device


def check_classes(model: dict) -> None:
    network = model.get("segmentor", model).get("network")
    if isinstance(network, dict) and (count := network.get("num_classes", 2)) != 2:
        raise InputError(f"num_classes={count}: a segmenter learns two classes, curve and ground")


def check_loop(train_cfg: dict) -> None:
    name = train_cfg.get("type")
    if name is None or LOOPS.get(name).__module__.startswith("mmengine."):
        raise InputError(f"train_cfg.type={name}: use StepLoop, which takes the same max_iters")


def check_validation(
    loader: dict | None, evaluator: Any, default_hooks: dict, custom_hooks: Sequence[dict]
) -> None:
    if evaluator and not loader:
        raise InputError("val_evaluator: nothing reads it without a val_dataloader")
    if loader and "type" not in loader.get("dataset", ()):
        raise InputError("val_dataloader: needs a dataset with a type, as test_dataloader has")
    for name, hook in default_hooks.items():
        if hook is not None and not (isinstance(hook, dict) and "type" in hook):
            raise InputError(f"default_hooks.{name}: has no type{suggestion(name, DEFAULT_HOOKS)}")
    for config in (*default_hooks.values(), *custom_hooks):
        if config and HOOKS.get(config["type"]) is CheckpointHook:
            hook = HOOKS.build({k: v for k, v in config.items() if k != "priority"})
            if hook.score and not loader:
                raise InputError("save_best: needs a val_dataloader to choose by")
            if not evaluator or evaluator == dict(type="CurveMetric"):
                hook.check_score(UNITS)


def check_machine(optim_wrapper: dict, visualizer: dict) -> None:
    if "'AmpOptimWrapper'" in repr(optim_wrapper) and default_device().type != "cuda":
        raise InputError("AmpOptimWrapper: needs a GPU; AutocastOptimWrapper runs anywhere")
    if "'TensorboardVisBackend'" in repr(visualizer) and not find_spec("tensorboard"):
        raise InputError("TensorboardVisBackend: needs `pip install tensorboard`")


def check_plugins(model: dict) -> None:
    """Run a segmenter's network and preprocessor once, if they are not curvtool's own."""
    for part, check in dict(network=_check_network, preprocessor=_check_preprocessor).items():
        config = model.get(part)
        kind = MODELS.get(config["type"]) if isinstance(config, dict) else None
        if kind is None or kind.__module__.startswith("curvtool."):
            continue
        channels = model.get("channels", 3)
        try:
            built = MODELS.build(copy.deepcopy(config), default_args=dict(in_channels=channels))
            with torch.no_grad():
                fault = check(built.eval(), channels)
        except CurvtoolError:
            raise
        except Exception as error:  # A plugin can raise anything.
            fault = f"fails when tried ({type(error).__name__}: {error})"
        if fault:
            raise InputError(f"model.{part}: {kind.__name__} {fault}")


def _check_network(network: Any, channels: int) -> str:
    for name in ("size_multiple", "max_tile", "load_pretrained"):
        if not hasattr(network, name):
            return f"has no {name}; derive it from curvtool.networks.base.Network"
    # An odd number of the Segmentor's cells, on which too small a `size_multiple` shows.
    cell = math.lcm(8, network.size_multiple)
    side = cell * (64 // cell | 1)
    given = f"{side} px, which its size_multiple of {network.size_multiple} allows"
    try:
        output = network(torch.rand(2, channels, side, side))
    except RuntimeError as error:
        return f"fails on {given} ({error})"
    shape = tuple((output if isinstance(output, torch.Tensor) else output[-1]).shape)
    if shape[1] != 2:
        return f"gives {shape[1]} channel(s); it must give two logits, for ground and curve"
    return "" if shape[2:] == (side, side) else f"gives logits of {shape[2:]} for {given}"


def _check_preprocessor(preprocessor: Any, channels: int) -> str:
    for name in ("out_channels", "reach"):
        if not hasattr(preprocessor, name):
            return f"has no {name}, which curvtool.features.base.Preprocessor describes"
    shape = tuple(preprocessor(torch.rand(2, channels, 64, 64)).shape)
    wanted = (2, preprocessor.out_channels, 64, 64)
    return "" if shape == wanted else f"gives {shape}, where its out_channels promise {wanted}"
