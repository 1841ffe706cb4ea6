"""The baselines' annotations, simulated from a benchmark's masks (YoloCurvSeg, section 4.2).

Both kinds hold the very skeletons that YoloCurvSeg gets. The `Skeletons` stage stores them, and
no other stage of a baseline opens a mask.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from curvtool.datasets.sources import Bank, FileSource, LabelledImages, Sample
from curvtool.datasets.traces import BenchmarkTraces
from curvtool.errors import InputError
from curvtool.imaging.geometry import dilate
from curvtool.registry import DATASETS


def scribbles(curves: np.ndarray, ground: np.ndarray) -> dict[str, np.ndarray]:
    """`weight` marks the two H x W sets of scribbles, and `label` is the class of the nearest one.

    So a scribble keeps its class when a patch is resampled, and only its weight spreads.
    """
    weight = curves | ground
    nearest = ndimage.distance_transform_edt(~weight, return_distances=False, return_indices=True)
    return dict(label=curves[tuple(nearest)], weight=weight)


class _Simulated(FileSource):
    """The samples of `traces`, and the full masks of those in `masked`."""

    def __init__(self, traces: dict) -> None:
        self.traces = DATASETS.build(traces)
        if not isinstance(self.traces, BenchmarkTraces):
            raise InputError(f"traces: the baselines need BenchmarkTraces, not {traces['type']}")
        self.data = traces["data"]
        self.names = [case.name for case in self.traces.cases]
        self.masked: list[str] = []

    def allow_masks(self, names: Sequence[str]) -> None:
        self.masked = list(names)
        if names:
            self.labelled = LabelledImages(self.data, names=names, zoom=self.traces.zoom)

    def with_mask(self, name: str) -> Sample:
        return self.labelled[self.masked.index(name)]

    def files(self) -> list[Path]:
        return [*self.traces.files(), *(self.labelled.masks if self.masked else ())]

    def check(self) -> None:
        # The plan checks `traces` itself.
        if self.masked:
            self.labelled.check()

    def __len__(self) -> int:
        return len(self.names)


@DATASETS.register_module()
class Scribbles(_Simulated):
    """Each noisy skeleton of `traces`, with the skeleton of the true background."""

    def __init__(self, traces: dict) -> None:
        super().__init__(traces)
        self.allow_masks(self.names)

    def __getitem__(self, index: int) -> Sample:
        sample = self.traces[index]
        ground = skeletonize(self.with_mask(sample["name"])["label"] < 0.5)
        skeleton = sample.pop("skeleton")
        return sample | scribbles(skeleton, ground)


@DATASETS.register_module()
class NoisyMasks(_Simulated):
    """Each noisy skeleton of `traces`, widened by `radius` pixels and taken for a mask.

    Args:
        full_masks: how many images have their true mask instead. Those samples are `clean`.
        first: the images to choose for that, if they are traced, before the others in their order.
        needs_both: refuse a setting that lacks either clean or noisy samples.
    """

    def __init__(
        self,
        traces: dict,
        radius: float,
        full_masks: int = 0,
        first: Sequence[str] = (),
        needs_both: bool = False,
    ) -> None:
        super().__init__(traces)
        count = len(self.names)
        if not isinstance(full_masks, int) or not 0 <= full_masks <= count:
            raise InputError(
                f"full_masks={full_masks!r}: must be a whole number from 0 to {count}, "
                "the number of traced images"
            )
        if needs_both and full_masks in (0, count):
            raise InputError(
                f"full_masks={full_masks} of {count} traced: this method needs at least one image "
                "with a full mask and one with a skeleton"
            )
        preferred = [str(name) for name in np.atleast_1d(first)]
        self.allow_masks(sorted(self.names, key=lambda name: name not in preferred)[:full_masks])
        self.radius = radius

    def __getitem__(self, index: int) -> Sample:
        if self.names[index] in self.masked:
            return self.with_mask(self.names[index]) | dict(clean=True)
        sample = self.traces[index]
        label = dilate(sample.pop("skeleton"), self.radius)
        return sample | dict(label=label, clean=False)


@DATASETS.register_module()
class CleanOrNoisy(Bank):
    """The samples of stored `NoisyMasks` that are `clean`, or those that are not."""

    def __init__(self, folder: str, clean: bool) -> None:
        super().__init__(folder)
        self.paths = [path for i, path in enumerate(self.paths) if self[i]["clean"] == clean]
