"""An image's scene: its pixels without their padding, and with their voids filled."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvtool.imaging.filling import mend
from curvtool.imaging.geometry import field_of_view, resize, zoomed_shape
from curvtool.imaging.levels import to_float, typical_range, value_range
from curvtool.imaging.padding import Box, unframed, unpadded
from curvtool.imaging.voids import find_marks, find_missing, find_specks, wide_voids

# Extreme values hide milder ones, so voids are sought again while more are found.
MAX_ROUNDS = 6
# The field of view is found at no more than this many pixels a side.
VIEW_SIDE = 512
_OPENCV_TYPES = (np.uint8, np.uint16, np.float32, np.float64)


@dataclass(frozen=True, eq=False)
class Scene:
    #: Height x width x channels of `box`, finite, in the file's own units.
    pixels: np.ndarray
    #: Which of them were filled in: hot pixels, seams, no-data values, scale bars and text.
    void: np.ndarray
    #: Where they lie in the file, whose height and width are `shape`.
    box: Box
    shape: tuple[int, int]

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Scene":
        """From `read_pixels`, whose array is never changed, and is copied only if it has voids."""
        own = pixels
        if pixels.dtype not in _OPENCV_TYPES:
            own = pixels.astype(np.result_type(pixels.dtype, np.float32))
        height, width = shape = pixels.shape[0], pixels.shape[1]
        scene = cls(own, np.zeros(shape, bool), (slice(0, height), slice(0, width)), shape)

        def without(found: np.ndarray) -> Scene:
            if not found.any():
                return scene
            is_callers = np.may_share_memory(scene.pixels, pixels)
            mended, void = scene.pixels.copy() if is_callers else scene.pixels, scene.void | found
            mend(mended, void, wide_voids(void))
            return replace(scene, pixels=mended, void=void)

        scene = without(find_missing(own))
        for _ in range(MAX_ROUNDS):
            scene = scene._within(_around(~wide_voids(scene.void))) if scene.void.any() else scene
            scene = scene._within(unpadded(scene.pixels, scene.void))
            low, high = levels = typical_range(scene.pixels)
            if (specks := find_specks(scene.pixels, levels) & ~scene.void).any():
                scene = without(specks)
                if np.ptp(levels := typical_range(scene.pixels)) < 0.8 * (high - low):
                    continue
            if not (marks := find_marks(scene.pixels, levels, scene.void) & ~scene.void).any():
                break
            scene = without(marks)
        return scene

    def _within(self, box: Box) -> "Scene":
        if self.void[box].shape == self.void.shape:
            return self
        rows, columns = (
            slice(outer.start + inner.start, outer.start + inner.stop)
            for outer, inner in zip(self.box, box, strict=True)
        )
        return Scene(self.pixels[box], self.void[box], (rows, columns), self.shape)

    def unframed(self) -> "Scene":
        """Also without the rows and columns that hold nothing but a frame of one value."""
        return self._within(unframed(self.pixels, self.void))

    def placed(self, plane: np.ndarray, outside: float = 0) -> np.ndarray:
        """A plane of the scene's size, at the file's."""
        if plane.shape[:2] == self.shape:
            return plane
        whole = np.full((*self.shape, *plane.shape[2:]), outside, plane.dtype)
        whole[self.box] = plane
        return whole

    def whole_void(self) -> np.ndarray:
        """At the file's size: the pixels of `image` that are made up, padding among them."""
        return self.placed(self.void, True)

    def cropped_image(self, stretched: bool = True) -> np.ndarray:
        """At the scene's size, from 0 to 1."""
        image = to_float(self.pixels, value_range(self.pixels, stretched))
        return np.clip(image, 0, 1, out=image)

    def image(self, stretched: bool = False) -> np.ndarray:
        """At the file's size, from 0 to 1, with the padding filled like any other void."""
        image = self.placed(self.cropped_image(stretched))
        if self.void.shape != self.shape:
            padding = self.placed(np.zeros_like(self.void), True)
            mend(image, padding, padding)
        return image.clip(0, 1, out=image)

    @cached_property
    def view(self) -> np.ndarray:
        """At the scene's size: all but a dark frame and wide voids."""
        step = -(-max(self.void.shape) // VIEW_SIDE)
        view = field_of_view(to_float(self.pixels[::step, ::step]))
        if step > 1:
            grown = resize(view.astype(np.uint8) * np.uint8(255), zoomed_shape(view.shape, step))
            view = grown[: self.void.shape[0], : self.void.shape[1]] > 127
        return view & ~wide_voids(self.void) if self.void.any() else view


def _around(mask: np.ndarray) -> Box:
    """The least box that holds the mask; everything, for an empty one."""
    rows, columns = (
        slice(int(used.argmax()), len(used) - int(used[::-1].argmax()))
        for used in (np.asarray(mask.any(axis)) for axis in (1, 0))
    )
    return rows, columns
