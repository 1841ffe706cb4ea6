"""An image with what a person marked on it."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from curvtool.imaging.geometry import resize, zoomed_shape
from curvtool.imaging.images import to_channels
from curvtool.skeletons.simulate import rescale

NOTHING = np.zeros((0, 0), bool)


@dataclass(frozen=True, eq=False)
class Example:
    """`view` is the field of view. The strokes' `skeleton`, or `not_curves`, may be blank.

    `mask` has no size unless the person drew the curves at their full width.
    """

    name: str
    image: np.ndarray
    view: np.ndarray
    skeleton: np.ndarray = field(default_factory=lambda: NOTHING)
    not_curves: np.ndarray = field(default_factory=lambda: NOTHING)
    mask: np.ndarray = field(default_factory=lambda: NOTHING)

    @classmethod
    def of(cls, sample: dict[str, Any]) -> "Example":
        return cls(**{one.name: sample[one.name] for one in fields(cls) if one.name in sample})

    def arrays(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def zoomed(self, zoom: float | tuple[float, float], channels: int) -> "Example":
        shape = zoomed_shape(self.view.shape, zoom)

        def share(plane: np.ndarray) -> np.ndarray:
            return resize(plane.astype(np.float32), shape) if plane.size else plane

        return replace(
            self,
            image=to_channels(resize(self.image, shape), channels),
            view=share(self.view) > 0.5,
            skeleton=rescale(self.skeleton, shape)
            if self.skeleton.any()
            else np.zeros(shape, bool),
            not_curves=share(self.not_curves) > 0,
            mask=share(self.mask),
        )
