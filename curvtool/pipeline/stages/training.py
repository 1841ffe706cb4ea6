"""The stage that trains a model: a segmenter, an inpainter or a translator."""

import copy
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from mmengine.dist import get_world_size, is_main_process
from mmengine.optim import OptimWrapper

from curvtool.datasets.patches import check_shares
from curvtool.engine.checkpoints import load_start
from curvtool.engine.probe import training_seconds
from curvtool.engine.ranks import from_first, wait_for_all
from curvtool.engine.runner import DEFAULT_HOOKS, VISUALIZER, CurveRunner, whole_image_loader
from curvtool.engine.schedule import apply_scale, schedulers_of, share_batch
from curvtool.engine.validation import BEST, refuse_epochs
from curvtool.errors import InputError
from curvtool.inference import store
from curvtool.pipeline.preflight import (
    check_classes,
    check_loop,
    check_machine,
    check_plugins,
    check_validation,
)
from curvtool.pipeline.publish import prediction_settings
from curvtool.pipeline.stage import Job, Stage
from curvtool.registry import MODELS, STAGES
from curvtool.utils.cache import cache_root
from curvtool.utils.console import say

CHECKPOINT = "checkpoint.pt"
INTERRUPTED = "interrupted"
# With fewer, timing a stage would take about as long as training it.
PROBED_STEPS = 30


@STAGES.register_module()
class Train(Stage):
    """Runs an MMEngine Runner, and leaves a model folder.

    Args:
        scale: a factor on the number of steps, on the schedulers' milestones and on the side of a
            crop. SGD's rate rises to match.
        init_from: the weights to start from: a stage, a model folder or a checkpoint.
        compile: run the model's network through `torch.compile`.
    """

    references: ClassVar = dict(deterministic="@randomness.deterministic")

    def __init__(
        self,
        model: dict,
        train_dataloader: dict,
        optim_wrapper: dict,
        train_cfg: dict,
        param_scheduler: dict | Sequence[dict] | None = None,
        val_dataloader: dict | None = None,
        val_evaluator: dict | None = None,
        custom_hooks: Sequence[dict] = (),
        init_from: str | None = None,
        scale: float = 1.0,
        checkpoint_seconds: float = 60,
        compile: bool = False,
        default_hooks: dict = DEFAULT_HOOKS,
        visualizer: dict = VISUALIZER,
        deterministic: bool = False,
    ) -> None:
        patches = train_dataloader["dataset"]
        check_shares(patches.get("shares"), len(patches["sources"]))
        if compile and "network" not in model:
            raise InputError(f"compile: a {model['type']} has no single network to compile")
        if init_from and Path(init_from).parent != cache_root():
            start = Path(init_from).expanduser()
            if not start.is_file():
                store.read_description(start)
        schedulers = schedulers_of(param_scheduler)
        for scheduler in schedulers:
            refuse_epochs(f"param_scheduler {scheduler.get('type')}", scheduler.get("by_epoch"))
        check_classes(model)
        check_loop(train_cfg)
        check_validation(val_dataloader, val_evaluator, default_hooks, custom_hooks)
        self.init_from, self.visualizer = init_from, visualizer
        self.model, self.loader, self.optim_wrapper = model, train_dataloader, optim_wrapper
        self.steps, self.compile, self.hooks = train_cfg["max_iters"], compile, list(custom_hooks)
        self.runner_arguments: dict[str, Any] = dict(
            train_dataloader=train_dataloader,
            optim_wrapper=optim_wrapper,
            train_cfg=train_cfg,
            # MMEngine's schedulers count epochs by default, so no rate would ever decay.
            param_scheduler=[dict(one, by_epoch=False) for one in schedulers],
            init_from=init_from,
            checkpoint_seconds=checkpoint_seconds,
            default_hooks=default_hooks,
            visualizer=visualizer,
            deterministic=deterministic,
        )
        if val_dataloader:
            evaluator = val_evaluator or dict(type="CurveMetric")
            loader = whole_image_loader(val_dataloader)
            self.runner_arguments |= dict(
                val_dataloader=loader, val_evaluator=evaluator, val_cfg={}
            )

    @classmethod
    def settle(cls, arguments: dict) -> dict:
        arguments = copy.deepcopy(arguments)
        for name in ("val_dataloader", "val_evaluator"):
            arguments[name] = arguments.get(name) or None
        keeps = (arguments.get("default_hooks") or {}).get("checkpoint") or {}
        # Validation predicts, and may steer training. Models kept on the way are not published.
        for name in prediction_settings(arguments["model"]):
            if not (arguments["val_dataloader"] or keeps.get("interval", 0) > 0):
                del arguments["model"][name]
        apply_scale(arguments, arguments.pop("scale", 1.0))
        share_batch(arguments)
        return arguments

    def check(self) -> None:
        check_machine(self.optim_wrapper, self.visualizer)
        model = self.model.get("segmentor", self.model)  # A baseline holds one.
        check_plugins(model)
        if self.init_from and Path(self.init_from).parent != cache_root():
            load_start(MODELS.build(copy.deepcopy(model)), self.init_from)

    def workload(self) -> dict[str, Any]:
        """All that the duration depends on, apart from the machine."""
        patches = self.loader["dataset"]
        return dict(
            steps=self.steps,
            model_config=self.model,
            optim_wrapper=self.optim_wrapper,
            batch=self.loader["batch_size"] // get_world_size(),
            channels=patches["channels"],
            side=patches["size"],
        )

    def expected_seconds(self) -> float:
        return training_seconds(**self.workload()) if self.steps >= PROBED_STEPS else 0.0

    def build(self, job: Job) -> None:
        # A run that died after saving the model has no checkpoint left, and needs none.
        if not from_first((job.folder / store.DESCRIPTION).exists()):
            model = self.train(job)
            if is_main_process() and (job.folder / BEST / store.DESCRIPTION).exists():
                store.copy_model(job.folder / BEST, job.folder)
            elif is_main_process():
                store.save_model(model, job.folder, steps=self.steps)
        self.tidy(job)

    def show(self, folder: Path, work_dir: Path) -> None:
        description = store.read_description(folder)
        for name, value in description.get("best", {}).items():
            say(f"  Kept step {description['steps']}, the best in validation: {name} {value:.4f}")

    def train(self, job: Job, hooks: Sequence = ()) -> Any:
        runner = CurveRunner(
            copy.deepcopy(self.model),
            job.name,
            job.work_dir / "logs",
            job.seed,
            checkpoint=job.folder / CHECKPOINT,
            custom_hooks=[*self.hooks, *hooks],
            **copy.deepcopy(self.runner_arguments),
        )
        runner.logger.info(
            f"{self.steps} steps, a batch of {self.loader['batch_size']} over all ranks"
        )
        if self.compile:
            runner.bare_model.network.compile(mode="reduce-overhead")
        try:
            return runner.train()
        except KeyboardInterrupt:
            if is_main_process() and isinstance(runner.optim_wrapper, OptimWrapper):
                store.save_model(
                    runner.bare_model, job.folder / INTERRUPTED, steps=runner.iter + 1, partial=True
                )
            raise

    @staticmethod
    def tidy(job: Job) -> None:
        wait_for_all()
        if is_main_process():
            (job.folder / CHECKPOINT).unlink(missing_ok=True)
            for name in (INTERRUPTED, BEST):
                shutil.rmtree(job.folder / name, ignore_errors=True)
