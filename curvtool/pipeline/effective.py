"""A plan's config as it really runs. Run again, it gives the same stages."""

import copy
from typing import Any

from curvtool.pipeline.entries import is_reference, needed
from curvtool.pipeline.plan import Plan

# `curvtool analyze` reads these views of the data.
VIEWS = ("labelled", "unlabelled")


def effective_config(plan: Plan) -> dict:
    """Only the entries that are read, with `scale` and the number of ranks already applied."""
    config = copy.deepcopy(plan.config)
    for name, step in plan.steps.items():
        if isinstance(entry := config.get(name), dict):
            config[name] = _applied(entry, step.given, step.settled, plan.config)
            if "scale" in step.given and "scale" not in step.settled and "scale" in config:
                config[name]["scale"], config["scale"] = "@scale", 1.0
    # The final segmenter's values go back to the top level, where a reader looks for them.
    for key, value in plan.config["segmenter"].items():
        is_freed = is_reference(value) and value[1:] in config.keys() - needed(config)
        if is_freed and not is_reference(config["segmenter"][key]):
            config[value[1:]], config["segmenter"][key] = config["segmenter"][key], value
    read = needed(config, VIEWS)
    return {name: value for name, value in config.items() if name in read}


def _applied(written: Any, given: Any, settled: Any, config: dict) -> Any:
    """`written`, which resolves to `given`, with the values that `settled` has in their place."""
    if given == settled:
        return written
    inner = written
    while is_reference(inner):
        inner = config.get(inner[1:], given)
    if isinstance(inner, dict) and isinstance(settled, dict):
        changed = inner | {
            key: _applied(value, given[key], settled[key], config)
            for key, value in inner.items()
            if key in settled
        }
        return written if changed == inner else changed
    if isinstance(inner, list) and isinstance(settled, list):
        return [_applied(*items, config) for items in zip(inner, given, settled, strict=True)]
    return written if settled is None else settled
