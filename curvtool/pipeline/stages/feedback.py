"""Stages that show the user what a run is doing."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from mmengine.dist import is_main_process
from skimage.morphology import skeletonize

from curvtool.datasets.sources import Bank
from curvtool.imaging.geometry import dilate
from curvtool.imaging.images import write_image
from curvtool.imaging.pictures import contact_sheet, overlay
from curvtool.inference.store import copy_model
from curvtool.pipeline.publish import published
from curvtool.pipeline.stage import Job, Stage
from curvtool.pipeline.stages.banks import EXTRACTED
from curvtool.pipeline.stages.labels import load_for_zoomed_images
from curvtool.registry import DATASETS, STAGES
from curvtool.utils.console import say, warn
from curvtool.utils.files import read_json, write_json


@STAGES.register_module()
class Preview(Stage):
    """One picture: the trace, what was made of it, and synthetic pairs."""

    FILE = "preview.png"

    def __init__(self, skeletons: str, images: dict, measurement: str | None = None) -> None:
        self.skeletons, self.images, self.measurement = skeletons, images, measurement

    def build(self, job: Job) -> None:
        if not is_main_process():
            return
        traced = Bank(self.skeletons)[0]
        image, extracted = traced["image"], Bank(Path(self.images["backgrounds"]) / EXTRACTED)[0]
        middle = ("redrawn pixels", overlay(image, extracted["hole"]))
        if self.measurement:
            middle = (
                "snapped trace, measured widths",
                overlay(image, Bank(self.measurement)[0]["label"] > 0.5),
            )
        line = dilate(traced["skeleton"], max(image.shape) / 800)
        panels = [
            ("image", image),
            ("trace", overlay(image, line, 1)),
            middle,
            ("background", extracted["image"]),
        ]
        for pair in DATASETS.build(self.images).draw([job.rng("preview", i) for i in range(4)]):
            panels += [("synthetic image", pair["image"]), ("its label", pair["label"])]
        write_image(job.folder / self.FILE, contact_sheet(panels))

    def show(self, folder: Path, work_dir: Path) -> None:
        say(f"  Preview: {shutil.copyfile(folder / self.FILE, work_dir / self.FILE)}")


@STAGES.register_module()
class TraceAgreement(Stage):
    """How much of the trace the model finds, and how much of what it finds was traced.

    `config` is the model's, from which it takes the settings that it is published with.
    Unless the trace is `complete`, finding more than was traced is no fault.
    """

    PICTURE, FIGURES = "traced_overlay.png", "agreement.json"
    TOLERANCE, POOR = 3, 0.6

    def __init__(
        self, model: str, skeletons: str, config: dict | None = None, complete: bool = True
    ) -> None:
        self.complete = complete
        self.model, self.skeletons, self.config = Path(model), skeletons, config or {}

    def build(self, job: Job) -> None:
        if not is_main_process():
            return
        with tempfile.TemporaryDirectory(dir=job.folder) as folder:
            copy_model(self.model, Path(folder), model=published(self.model, self.config))
            predictor = load_for_zoomed_images(folder)
        found, traced = [], []
        for index, sample in enumerate(Bank(self.skeletons)):
            mask = predictor.predict(sample["image"])
            found.append(dilate(mask, self.TOLERANCE)[sample["skeleton"]])
            traced.append(dilate(sample["skeleton"], self.TOLERANCE + 1)[skeletonize(mask)])
            if index == 0:
                write_image(job.folder / self.PICTURE, overlay(sample["image"], mask))
        shares = (
            float(hits.sum() / max(len(hits), 1)) for hits in map(np.concatenate, (found, traced))
        )
        write_json(job.folder / self.FIGURES, dict(zip(("found", "traced"), shares, strict=True)))

    def show(self, folder: Path, work_dir: Path) -> None:
        shares = read_json(folder / self.FIGURES)
        shutil.copyfile(folder / self.FIGURES, work_dir / self.FIGURES)
        picture = shutil.copyfile(folder / self.PICTURE, work_dir / self.PICTURE)
        say(
            f"  The model finds {shares['found']:.0%} of the trace, and {shares['traced']:.0%} of "
            f"what it finds was traced: {picture}"
        )
        if shares["found"] == 0:
            warn("the model predicts nothing along the trace; train for longer, or check the trace")
        elif shares["found"] < self.POOR:
            warn("the model agrees poorly with the trace; check that it lies on the curves")
        elif self.complete and shares["traced"] < self.POOR:
            warn("the model agrees poorly with the trace; check that every curve is traced")
