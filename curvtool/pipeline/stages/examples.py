"""The stages that make the user's images ready for the general model."""

import shutil
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from mmengine.dist import is_main_process

from curvtool.datasets.sources import Bank, Sample
from curvtool.errors import InputError
from curvtool.imaging.geometry import random_window
from curvtool.inference.profile import make_profile
from curvtool.inference.store import load_model, read_description
from curvtool.pipeline.publish import PROFILE
from curvtool.pipeline.stage import MEASURED, Job, Stage
from curvtool.registry import DATASETS, STAGES
from curvtool.strokes.example import Example
from curvtool.strokes.look import Look, choose_look, look_of
from curvtool.utils.console import say
from curvtool.utils.device import default_device
from curvtool.utils.files import digest, read_json, write_json
from curvtool.utils.shipped import general_folder


class GeneralStage(Stage):
    """Its argument `general` is a model's folder, or "general" for the shipped one."""

    general: str

    @classmethod
    def settle(cls, arguments: dict) -> dict:
        return arguments | dict(general=str(general_folder(arguments["general"])))

    def load_general(self) -> Any:
        return load_model(Path(self.general), default_device())


def read_look(folder: str | Path) -> Look:
    measured = read_json(Path(folder, MEASURED))
    return Look(*(measured[field.name] for field in fields(Look)))


def working(sample: Sample, zoom: float, channels: int) -> Example:
    down, across = zoom * sample["ratio"]
    return Example.of(sample).zoomed((down, across), channels)


def placement(sample: Sample, zoom: float, part: tuple[slice, ...] = ()) -> dict[str, Any]:
    """A point of the working image, or of its `part`, is `origin + step * point` in the file.

    The file is known by its `digest`, since a cached stage outlives its name.
    """
    step = 1 / (zoom * sample["ratio"])
    start = np.array([axis.start for axis in part] or [0, 0])
    origin = sample["corner"] + step * (start + 0.5) - 0.5
    return dict(origin=origin, step=step, digest=digest(Path(sample["name"])))


@STAGES.register_module()
class ChooseLook(GeneralStage):
    """The colour, polarity and zoom for the strokes. A refit keeps those of `start_from`.

    With `check`, strokes that seem to belong to another image are refused.
    """

    measures: ClassVar = dict(
        channels=3, weights=[1.0, 1.0, 1.0], zoom=1.0, threshold=0.5, share=1.0
    )

    def __init__(
        self, traces: dict, general: str, start_from: str | None = None, check: bool = True
    ) -> None:
        self.traces, self.general, self.checks = traces, general, check
        self.earlier = start_from and read_description(Path(start_from))["model"]
        if self.earlier and not (self.earlier.get("preprocessor") or {}).get("colours"):
            raise InputError(
                f"{start_from}: did not start from the general model, so a fit cannot go on from "
                "it; fit afresh, with all the strokes"
            )

    def build(self, job: Job) -> None:
        if not is_main_process():
            return
        samples, general = list(DATASETS.build(self.traces)), self.load_general()
        earlier: Any = self.earlier
        channels = earlier["channels"] if earlier else min(s["image"].shape[2] for s in samples)
        examples = [working(sample, 1, channels) for sample in samples]
        if earlier:
            look = look_of(general, examples, earlier["preprocessor"]["weights"], earlier["zoom"])
        else:
            look = choose_look(general, examples, self.checks)
        share = look.traced_share(sum(int(example.skeleton.sum()) for example in examples))
        implied = dict(channels=channels, threshold=look.threshold, share=share)
        write_json(job.folder / MEASURED, asdict(look) | implied)

    def show(self, folder: Path, work_dir: Path) -> None:
        shutil.copyfile(folder / MEASURED, work_dir / MEASURED)
        say(f"  Measured: {read_look(folder).describe()}")


@STAGES.register_module()
class Windows(Stage):
    """A window of each image, zoomed. Together they hold about `pixels`."""

    SIDES = 288, 768

    def __init__(self, images: dict, zoom: float, channels: int, pixels: int = 3_000_000) -> None:
        self.images, self.zoom, self.channels, self.pixels = images, zoom, channels, pixels

    def build(self, job: Job) -> None:
        images = DATASETS.build(self.images)
        side = int(np.clip((self.pixels / len(images)) ** 0.5, *self.SIDES))
        for index in job.each(len(images)):
            whole = working(sample := images[index], self.zoom, self.channels)
            part = random_window(whole.view.shape, side, job.rng("window", index))
            window = Example(whole.name, whole.image[part], whole.view[part])
            Bank.write(job.folder, index, window.arrays() | placement(sample, self.zoom, part))


@STAGES.register_module()
class Profile(Stage):
    """What the images are like, so that the model can flag others. The traced ones go first."""

    def __init__(self, traces: dict, images: dict) -> None:
        self.sources = traces, images

    def build(self, job: Job) -> None:
        if is_main_process():
            files = [DATASETS.build(source) for source in self.sources]
            unique = {row[0]: (one, i) for one in files for i, row in enumerate(one.rows)}
            planes = (one.plane(index) for one, index in unique.values())
            write_json(job.folder / PROFILE, make_profile(planes))
