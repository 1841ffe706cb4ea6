"""What `scale` and the number of ranks do to a training stage's arguments, in place."""

from typing import Any

from mmengine.dist import get_world_size

from curvtool.errors import InputError
from curvtool.utils.console import say

# A crop that is small already is left as it is.
MIN_CROP, SMALL_CROP = 64, 96
MAX_RATE_FACTOR = 5
# The arguments of MMEngine's schedulers that count steps.
COUNTS = ("begin", "end", "milestones", "step_size", "T_max", "periods", "total_steps")


def schedulers_of(param_scheduler: Any) -> list[dict]:
    return [param_scheduler] if isinstance(param_scheduler, dict) else list(param_scheduler or [])


def apply_scale(arguments: dict, scale: float) -> None:
    loader = arguments["train_dataloader"]
    patches = loader["dataset"]
    amounts = dict(
        scale=scale,
        max_iters=arguments["train_cfg"].get("max_iters"),
        batch_size=loader["batch_size"],
        size=patches.get("size"),
    )
    for name, amount in amounts.items():
        if not isinstance(amount, int | float) or amount <= 0:
            raise InputError(f"{name}={amount!r}: must be a number above 0")
    _scale_steps(arguments, scale)
    if scale < 1:
        if patches["size"] > SMALL_CROP:
            patches["size"] = max(32 * round(patches["size"] * scale / 32), MIN_CROP)
        # SGD's best rate goes as one over the root of the number of steps.
        if (optimizer := arguments["optim_wrapper"].get("optimizer", {})).get("type") == "SGD":
            optimizer["lr"] *= min(scale**-0.5, MAX_RATE_FACTOR)


def share_batch(arguments: dict) -> None:
    """Round the batch up to the ranks. One that doubles or more is made up for by fewer steps."""
    loader, ranks = arguments["train_dataloader"], get_world_size()
    size = loader["batch_size"]
    loader["batch_size"] = whole = size + -size % ranks
    if whole == size:
        return
    text = f"A batch of {size} does not divide over {ranks} ranks, so it is {whole}"
    if whole >= 2 * size:
        _scale_steps(arguments, size / whole)
        text += f", for {arguments['train_cfg']['max_iters']} steps: as many patches in all"
    say(text)


def _scale_steps(arguments: dict, factor: float) -> None:
    def scaled(count: Any) -> Any:
        if isinstance(count, list):
            return [scaled(one) for one in count]
        is_count = isinstance(count, int | float) and count > 0
        return max(round(count * factor), 1) if is_count else count

    def scale_in(place: dict | None, *keys: str) -> None:
        if isinstance(place, dict):
            place |= {key: scaled(place[key]) for key in keys if key in place}

    scale_in(arguments["train_cfg"], "max_iters", "val_interval")
    scale_in((arguments.get("default_hooks") or {}).get("checkpoint"), "interval")
    for scheduler in schedulers_of(arguments.get("param_scheduler")) if factor != 1 else ():
        scale_in(scheduler, *COUNTS)
        begin = scheduler.get("begin", 0)
        # A warm-up of one step would lower the rate and never raise it again.
        if "end" in scheduler or begin >= arguments["train_cfg"]["max_iters"]:
            scheduler["end"] = max(scheduler.get("end", 0), begin + 2)
