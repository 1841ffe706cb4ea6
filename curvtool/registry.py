"""The registries that configs name their components in. Each imports its members on first use."""

from contextlib import nullcontext
from typing import Any

from mmengine import registry as root
from mmengine.registry import Registry


class _OwnRegistry(Registry):
    """MMEngine's builds in the scope of the process's latest Runner, which may be mmseg's."""

    def switch_scope_and_registry(self, scope: str | None) -> Any:
        return super().switch_scope_and_registry(scope) if scope else nullcontext(self)


def _registry(name: str, *packages: str, parent: Registry | None = None) -> Registry:
    locations = [f"curvtool.{package}" for package in packages]
    return _OwnRegistry(name, parent=parent, scope="curvtool", locations=locations)


CURVES = _registry("curve generator", "curves")
BACKGROUNDS = _registry("background extractor", "backgrounds")
SYNTHESIZERS = _registry("synthesizer", "synthesis")
STAGES = _registry("stage", "pipeline.stages")

MODELS = _registry("model", "networks", "features", "losses", "models", parent=root.MODELS)
DATASETS = _registry("dataset", "datasets", parent=root.DATASETS)
TRANSFORMS = _registry("transform", "datasets", parent=root.TRANSFORMS)
METRICS = _registry("metric", "evaluation.metric", parent=root.METRICS)
HOOKS = _registry("hook", "engine.hooks", "engine.validation", parent=root.HOOKS)
LOOPS = _registry("loop", "engine.loop", parent=root.LOOPS)
OPTIMIZERS = _registry("optimizer", "engine.muon", parent=root.OPTIMIZERS)
OPTIM_WRAPPERS = _registry("optim_wrapper", "engine.optim", parent=root.OPTIM_WRAPPERS)
PARAM_SCHEDULERS = _registry("parameter scheduler", "engine.optim", parent=root.PARAM_SCHEDULERS)
# Empty, but MMEngine warns whenever it trains in a scope that lacks them.
OPTIM_WRAPPER_CONSTRUCTORS = _registry("constructor", parent=root.OPTIM_WRAPPER_CONSTRUCTORS)
VISBACKENDS = _registry("vis_backend", parent=root.VISBACKENDS)
VISUALIZERS = _registry("visualizer", parent=root.VISUALIZERS)
