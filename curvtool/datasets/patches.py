"""Endless training patches. Each is a function of the seed and its number, and of nothing else."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from mmengine.dataset import Compose
from torch.utils.data import Dataset

from curvtool.datasets.sources import Sample, Source
from curvtool.errors import InputError
from curvtool.imaging.images import to_channels
from curvtool.registry import DATASETS, TRANSFORMS

MEMORY_BYTES = 2**30
PLANES = ("image", "label", "weight", "hole", "trace")
Key = tuple[int, int]


def check_shares(shares: Sequence[float] | None, count: int) -> np.ndarray:
    weights = np.ones(count) if shares is None else np.array(shares, float)
    if weights.shape != (count,) or weights.min() < 0 or weights.sum() == 0:
        raise InputError(f"shares={shares}: give a share for each of {count} sources")
    return weights


@DATASETS.register_module()
class Patches(Dataset):
    """Draws a source by `shares`, a sample from it, and runs `pipeline` on that.

    Transforms get the sample with `rng`, their only source of randomness, and `size`, the side of
    a patch, which `RandomPatch` cuts. A source is any data set of samples.
    `real`, if given, is a source whose patches go along unpaired, as `real`.
    """

    metainfo: ClassVar[dict] = Source.metainfo

    def __init__(
        self,
        sources: Sequence[dict],
        size: int,
        channels: int,
        pipeline: Sequence[dict] = (),
        shares: Sequence[float] | None = None,
        real: dict | None = None,
    ) -> None:
        weights = check_shares(shares, len(sources))
        self.bounds = np.cumsum(weights / weights.sum())[:-1]
        self.sources = [DATASETS.build(source) for source in [*sources, *([real] if real else [])]]
        self.has_real, self.size, self.channels = bool(real), size, channels
        steps = pipeline or [dict(type="RandomPatch")]
        self.pipeline = Compose([TRANSFORMS.build(step) for step in steps])
        self._loaded: dict[tuple[int, int], Sample] = {}
        self._bytes = 0

    def __getitem__(self, key: Key) -> dict[str, Any]:
        return self.__getitems__([key])[0]

    def __getitems__(self, keys: Sequence[Key]) -> list[dict[str, Any]]:
        rngs = [np.random.default_rng(key) for key in keys]
        chosen = np.searchsorted(self.bounds, [rng.random() for rng in rngs], side="right")
        patches: list[dict[str, Any]] = [dict(source=source) for source in chosen]
        for source in set(chosen.tolist()):
            slots = [slot for slot, one in enumerate(chosen.tolist()) if one == source]
            for slot, patch in zip(slots, self._cut(source, [rngs[i] for i in slots]), strict=True):
                patches[slot] |= patch
        if self.has_real:
            for patch, real in zip(patches, self._cut(-1, rngs), strict=True):
                patch["real"] = real["image"]
        return patches

    def _cut(self, source: int, rngs: list[np.random.Generator]) -> list[dict[str, np.ndarray]]:
        dataset = self.sources[source]
        if hasattr(dataset, "draw"):
            # Room for the patch to turn in.
            samples = dataset.draw(rngs, round(1.5 * self.size))
        else:
            samples = [self._load(source, int(rng.integers(len(dataset)))) for rng in rngs]
        patches = []
        for sample, rng in zip(samples, rngs, strict=True):
            patch = self.pipeline(dict(sample, rng=rng, size=self.size))
            patch["image"] = to_channels(patch["image"], self.channels)
            patches.append({key: np.atleast_3d(patch[key]) for key in PLANES if key in patch})
        return patches

    def _load(self, source: int, index: int) -> Sample:
        if (source, index) in self._loaded:
            return self._loaded[source, index]
        sample = self.sources[source][index]
        if self._bytes < MEMORY_BYTES:
            self._loaded[source, index] = sample
            self._bytes += sum(getattr(value, "nbytes", 0) for value in sample.values())
        return sample
