"""Checks a component's config against its constructor, without building it."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

from mmengine.registry import Registry
from torch import nn

from curvtool import registry
from curvtool.errors import InputError, suggestion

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
    *(registry.VISUALIZERS, registry.VISBACKENDS),
)
# MMEngine's optimizer builder takes these out of a wrapper's config.
BUILDER_KEYS = ("paramwise_cfg", "constructor")


def look_up(name: str) -> tuple[Registry, type] | None:
    for place in REGISTRIES:
        owners = [place] if place.parent is None else [place, place.parent]
        for owner in owners:
            owner.import_from_location()
        # `get` would try to import each name that it lacks, which is most of a plan's time.
        is_there = any(name in owner.module_dict for owner in owners)
        if (is_there or "." in name) and (found := place.get(name)):
            return place, found
    return None


def find_type(name: str, where: str) -> tuple[Registry, type]:
    if found := look_up(str(name)):
        return found
    known = [key for place in REGISTRIES for key in place.module_dict]
    raise InputError(
        f"{where}: no component is registered as {name!r}{suggestion(str(name), known)}"
    )


def _signatures(component: Callable) -> Iterator[list[inspect.Parameter]]:
    """The constructor's, and those of the base classes that `**kwargs` hands on to."""
    functions = [component]
    if isinstance(component, type):
        bases = (base for base in component.__mro__ if base not in (nn.Module, object))
        functions = [vars(base)["__init__"] for base in bases if "__init__" in vars(base)]
    for function in functions:
        own = list(inspect.signature(function).parameters.values())
        yield own
        if all(p.kind != p.VAR_KEYWORD for p in own):
            return


def parameters(component: Callable) -> dict[str, inspect.Parameter]:
    """The named arguments, the base classes' included."""
    found: dict[str, inspect.Parameter] = {}
    for own in _signatures(component):
        found = {p.name: p for p in own if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)} | found
    found.pop("self", None)
    return found


def _takes_any(component: Callable) -> bool:
    """Whether it has its own use for `**kwargs`, as MMEngine's `EMAHook` does."""
    *_, last = [], *_signatures(component)
    return any(p.kind == p.VAR_KEYWORD for p in last)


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
        if name not in (*known, "type", *BUILDER_KEYS) and not _takes_any(component):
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
