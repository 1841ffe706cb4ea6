"""Checks a component's config against its constructor, without building it."""

import inspect
from collections.abc import Callable
from typing import Any

from mmengine.registry import Registry

from curvtool import registry
from curvtool.errors import InputError
from curvtool.pipeline.config import suggestion

# Components of these take all their arguments from the config; the others are also handed some.
SELF_CONTAINED = (
    registry.STAGES,
    registry.CURVES,
    registry.BACKGROUNDS,
    registry.SYNTHESIZERS,
    registry.DATASETS,
    registry.TRANSFORMS,
)
REGISTRIES = (
    *SELF_CONTAINED,
    *(registry.MODELS, registry.METRICS, registry.HOOKS, registry.LOOPS, registry.OPTIM_WRAPPERS),
    *(registry.PARAM_SCHEDULERS, registry.OPTIMIZERS),
)
# MMEngine's optimizer builder takes these out of a wrapper's config.
BUILDER_KEYS = ("paramwise_cfg", "constructor")


def find_type(name: str, where: str) -> tuple[Registry, type]:
    for place in REGISTRIES:
        if found := place.get(str(name)):
            return place, found
    known = [key for place in REGISTRIES for key in place.module_dict]
    raise InputError(
        f"{where}: no component is registered as {name!r}{suggestion(str(name), known)}"
    )


def parameters(component: Callable) -> dict[str, inspect.Parameter]:
    """The named arguments, with those that `**kwargs` hands on to base classes."""
    found: dict[str, inspect.Parameter] = {}
    bases = getattr(component, "__mro__", None)
    for function in (
        [vars(b)["__init__"] for b in bases if "__init__" in vars(b)] if bases else [component]
    ):
        own = inspect.signature(function).parameters.values()
        found = {p.name: p for p in own if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)} | found
        if all(p.kind != p.VAR_KEYWORD for p in own):
            break
    found.pop("self", None)
    return found


def defaults(component: Callable) -> dict[str, Any]:
    return {
        name: p.default for name, p in parameters(component).items() if p.default is not p.empty
    }


def check_arguments(
    component: Callable, arguments: dict, where: str, given: tuple[str, ...] | None
) -> None:
    """`given` are the arguments that come from elsewhere; `None` if any may."""
    known = parameters(component)
    for name in arguments:
        if name not in (*known, "type", *BUILDER_KEYS):
            raise InputError(
                f"{where}.{name}: {component.__name__} takes no such argument"
                f"{suggestion(name, known)}"
            )
    for name, parameter in known.items():
        if (
            given is not None
            and parameter.default is parameter.empty
            and name not in (*arguments, *given)
        ):
            raise InputError(f"{where}: {component.__name__} needs the argument {name!r}")
