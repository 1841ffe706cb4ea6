"""The stages that read a trace, snap it to its curves, and measure along it."""

from pathlib import Path
from typing import ClassVar

import numpy as np
from mmengine.dist import is_main_process

from curvtool.curves.measurements import Measurements
from curvtool.datasets.sources import Bank
from curvtool.imaging.geometry import field_of_view
from curvtool.imaging.images import to_channels
from curvtool.pipeline.stage import Job, Stage
from curvtool.registry import DATASETS, STAGES
from curvtool.skeletons.pooling import measure, snap_once, snapped_file
from curvtool.skeletons.snap import snap_trace
from curvtool.utils.console import say


@STAGES.register_module()
class Skeletons(Stage):
    """Traced images with their skeletons: all that later stages know of any annotation."""

    def __init__(self, traces: dict, channels: int) -> None:
        self.traces, self.channels = traces, channels

    def build(self, job: Job) -> None:
        traces = DATASETS.build(self.traces)
        for index in job.each(len(traces)):
            sample = traces[index]
            Bank.write(
                job.folder, index, sample | dict(image=to_channels(sample["image"], self.channels))
            )


@STAGES.register_module()
class Snap(Stage):
    """Each trace, snapped, for `snap_once` to find."""

    def __init__(self, traces: dict) -> None:
        self.traces = traces

    def build(self, job: Job) -> None:
        traces = DATASETS.build(self.traces)
        for index in job.each(len(traces)):
            sample = traces[index]
            # As a bank rounds it, so that the result is the same from a file and from a bank.
            pair = sample["image"].astype(np.float16).astype(np.float32), sample["skeleton"]
            snap_trace(*pair).save(snapped_file(job.folder, *pair))


@STAGES.register_module()
class Measure(Stage):
    """`Measurements`, and the traced images labelled by their snapped, widened traces."""

    references: ClassVar = dict(snapped="@snapped")

    def __init__(
        self,
        skeletons: str,
        snapped: str,
        label_width: float = 1.0,
        brush: float = 0.0,
        zoom: float = 1.0,
    ) -> None:
        self.skeletons, self.snapped = skeletons, snapped
        self.label_width, self.brush, self.zoom = label_width, brush, zoom

    def build(self, job: Job) -> None:
        if not is_main_process():
            return
        samples = list(Bank(self.skeletons))
        snapped = [snap_once(one["image"], one["skeleton"], self.snapped) for one in samples]
        area = sum(int(field_of_view(sample["image"]).sum()) for sample in samples)
        measured = measure(snapped, area, self.label_width, self.brush * self.zoom)
        for index, (sample, trace) in enumerate(zip(samples, snapped, strict=True)):
            Bank.write(job.folder, index, sample | dict(label=measured.label(trace.curves)))
        measured.save(job.folder)

    def show(self, folder: Path, work_dir: Path) -> None:
        say(f"  Measured: {Measurements.load(folder).describe(self.zoom)}")
