"""What a run tells before its first stage: where it runs, what it builds, and for how long."""

from mmengine.dist import get_world_size

from curvtool.engine.ranks import from_first
from curvtool.pipeline.plan import Plan, Step
from curvtool.utils.console import duration, say
from curvtool.utils.device import default_device, describe_device

LONG_RUN_SECONDS = 10
# A CPU's run that is longer than the first is told the scale that brings it within the second.
TOO_LONG_SECONDS, BEARABLE_SECONDS = 7200, 1800
FACTORS = (0.3, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


def say_plan(plan: Plan) -> None:
    ranks = f", the first of {get_world_size()} ranks" if get_world_size() > 1 else ""
    say(f"Device: {describe_device()}{ranks}")
    names = (name + " (cached)" * step.is_cached for name, step in plan.steps.items())
    say(f"Stages: {', '.join(names)}")


def say_duration(plan: Plan) -> None:
    missing = from_first([name for name, step in plan.steps.items() if not step.is_cached])
    seconds = {name: plan.steps[name].stage.expected_seconds() for name in missing}
    if (total := sum(seconds.values())) > LONG_RUN_SECONDS:
        say(f"Expected training time: about {duration(total)}")
    is_scalable = plan.reads("scale") and get_world_size() == 1
    if total > TOO_LONG_SECONDS and is_scalable and default_device().type == "cpu":
        for factor in FACTORS:
            less = sum(s * _share(plan.steps[name], factor) for name, s in seconds.items() if s)
            if less <= BEARABLE_SECONDS:
                break
        option = f"--cfg-options scale={plan['scale'] * factor:g}"
        say(f"This schedule is for a GPU. With {option} it takes about {duration(less)}")


def _share(step: Step, factor: float) -> float:
    """Of a training stage's pixels, when its `scale` is multiplied by `factor`."""

    def pixels(arguments: dict) -> int:
        side = arguments["train_dataloader"]["dataset"]["size"]
        return arguments["train_cfg"]["max_iters"] * side**2

    if not {"scale", "train_cfg"} <= step.given.keys():
        return 1.0
    scaled = step.stage.settle(step.given | dict(scale=step.given["scale"] * factor))
    return pixels(scaled) / pixels(step.settled)
