"""Hooks that show what validation finds, and keep the models that a config asks for."""

from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process
from mmengine.hooks import Hook

from curvtool.errors import InputError, suggestion
from curvtool.imaging.pictures import overlay, shrunk
from curvtool.inference import store
from curvtool.registry import HOOKS
from curvtool.utils.console import say

#: Beside a stage's checkpoint: the model with the best score so far.
BEST = "best"
PICTURE_SIDE = 1024


def _numbers(metrics: dict | None) -> dict[str, float]:
    return {k: float(v) for k, v in (metrics or {}).items() if isinstance(v, int | float)}


@HOOKS.register_module()
class ValidationHook(Hook):
    """Prints the scores, and gives the visualizer overlays of the first `pictures` batches."""

    def __init__(self, pictures: int = 4) -> None:
        self.pictures = pictures

    def after_val_iter(
        self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        for item in outputs if batch_idx < self.pictures else ():
            picture = shrunk(overlay(item["image"], item["prediction"]), PICTURE_SIDE)
            runner.visualizer.add_image(item["name"].replace("/", "_"), picture, runner.iter)

    def after_val_epoch(self, runner: Any, metrics: dict | None = None) -> None:
        scores = ", ".join(f"{name} {value:.4f}" for name, value in _numbers(metrics).items())
        say(f"  {runner.title}, validation at step {runner.iter}: {scores}")


@HOOKS.register_module()
class CheckpointHook(Hook):
    """In place of MMEngine's, which writes pickles. A run resumes without it.

    Args:
        interval: keep a model folder, `logs/<stage>/iter_<step>`, after every so many steps.
        save_best: a score of validation, such as `"dice"`. The stage leaves the best model by it.
        rule: `"greater"` or `"less"`. By default, less is better only for `assd` and losses.
    """

    priority = "VERY_LOW"

    def __init__(
        self,
        interval: int = -1,
        save_best: str | None = None,
        rule: str | None = None,
        by_epoch: bool = False,
    ) -> None:
        refuse_epochs("CheckpointHook", by_epoch)
        if not isinstance(save_best, str | None) or rule not in (None, "greater", "less"):
            raise InputError("CheckpointHook: save_best is one score, and rule is greater or less")
        self.interval, self.score = interval, "dice" if save_best == "auto" else save_best
        is_cost = any(word in (self.score or "") for word in ("assd", "loss"))
        self.sign = -1 if rule == "less" or (is_cost and not rule) else 1

    def check_score(self, known: Any) -> None:
        if self.score and self.score not in known:
            near = suggestion(self.score.lower(), known)
            raise InputError(f"save_best={self.score!r}: validation gives no such score{near}")

    def after_train_iter(
        self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if self.every_n_train_iters(runner, self.interval) and is_main_process():
            step = batch_idx + 1
            runner.save_model(Path(runner.log_dir, f"iter_{step}"), steps=step)

    def after_val_epoch(self, runner: Any, metrics: dict | None = None) -> None:
        scores, folder = _numbers(metrics), runner.checkpoint.with_name(BEST)
        # CurveMetric lists in its summary the scores that are undefined for now.
        self.check_score([*scores, *(metrics or {}).get("summary", {}).get("mean", ())])
        if self.score not in scores or not is_main_process():
            return
        value = scores[self.score]
        if (folder / store.DESCRIPTION).exists():
            best = store.read_description(folder)["best"][self.score]
            if not self.sign * value > self.sign * best:
                return
        runner.save_model(folder, steps=runner.iter, best={self.score: value})


def refuse_epochs(name: str, by_epoch: Any) -> None:
    if by_epoch:
        raise InputError(f"{name}: by_epoch=True, but patches are endless; count in steps")
