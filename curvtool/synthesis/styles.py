"""Renderers that measure nothing: each image has its own contrast, blur and camera.

They draw grey pictures in which curves are bright. The curves' radii are those of the label, which
is never thinner than a person could draw.
"""

from abc import abstractmethod
from collections.abc import Sequence

import cv2
import numpy as np

from curvtool.curves.shapes import Curves, cross_section
from curvtool.imaging.geometry import blur, values_at
from curvtool.registry import SYNTHESIZERS
from curvtool.synthesis import grounds
from curvtool.synthesis.base import Synthesizer
from curvtool.synthesis.camera import photographed
from curvtool.synthesis.grounds import noise
from curvtool.utils.chance import log_uniform

Rng = np.random.Generator
# A label's radius is the curve's own and this, added as squares.
PEN = 0.65


def _along(curves: Curves, cell: float, rng: Rng) -> np.ndarray:
    return values_at(noise(curves.shape, cell, rng), curves.ends)


def _by_tree(trees: np.ndarray, low: float, high: float, rng: Rng) -> np.ndarray:
    return rng.uniform(low, high, trees.max(initial=0) + 1)[trees]


def _bars(curves: Curves, radii: np.ndarray, peaks: np.ndarray, soft: np.ndarray) -> np.ndarray:
    """Blurred bars that reach `peaks` in their middle."""
    left = np.vectorize(cross_section, [float])(0.0, radii, soft)
    return curves.with_radii(radii).draw(peaks / left, soft)


class Style(Synthesizer):
    """`contrast` is the range of a typical curve's height over the ground's roughness.

    `bed` is the share of images with a net of finer, fainter lines, which are not labelled.
    """

    def __init__(self, contrast: Sequence[float] = (4, 30), bed: float = 0.0) -> None:
        self.contrast, self.bed = contrast, bed

    @abstractmethod
    def paint(self, ground: np.ndarray, curves: Curves, contrast: float, rng: Rng) -> np.ndarray:
        """The H x W ground, whose roughness is about 1, with the curves on it."""

    def __call__(
        self, backgrounds: Sequence[np.ndarray], curves: Sequence[Curves], rngs: Sequence[Rng]
    ) -> list[np.ndarray]:
        return [self._render(*item) for item in zip(backgrounds, curves, rngs, strict=True)]

    def _render(self, background: np.ndarray, curves: Curves, rng: Rng) -> np.ndarray:
        ground, contrast = background.mean(axis=2), log_uniform(rng, self.contrast)
        ground = (ground - ground.mean()) / grounds.roughness(ground)
        if rng.random() < self.bed:
            contrast = max(contrast, rng.uniform(6, 12))
            ground += contrast * rng.uniform(0.15, 0.5) * grounds.bed(curves.shape, rng)
        ground += grounds.distractors(curves.shape, contrast, rng)
        if len(curves.radii):
            ground = self.paint(ground, curves, contrast, rng)
        picture = photographed(ground.astype(np.float32), contrast, rng)
        return picture[..., None].repeat(background.shape[2], axis=2)


@SYNTHESIZERS.register_module()
class TubeRenderer(Style):
    """Vessels, nerves, roots and cell walls: round or flat, beaded or even, some hollow."""

    def paint(self, ground: np.ndarray, curves: Curves, contrast: float, rng: Rng) -> np.ndarray:
        radii = np.sqrt(np.maximum(curves.radii**2 - PEN**2, 0.1))
        typical, trees = float(np.median(curves.radii)), curves.trees()
        focus, roundness = log_uniform(rng, (0.5, 0.9 + 0.35 * typical)), rng.random() ** 0.5
        # A cylinder fades towards its sides, so it is narrower at half its height.
        radii *= 1 - 0.08 * roundness
        # People take in every pixel that a sharp curve touches, and keep inside a blurred one.
        radii = np.maximum(radii + 0.5 * (focus - 0.85), 0.3)
        soft = np.hypot(focus * np.exp(0.12 * _along(curves, 60, rng)), 0.25 * roundness * radii)
        changes = sum(rng.uniform(0, most) * _along(curves, c, rng) for c, most in CHANGES)
        changes += _by_tree(trees, -1, 1, rng) * rng.uniform(0, 0.5)
        peaks = contrast * (curves.radii / typical) ** rng.uniform(0, 1.1) * np.exp(changes)
        signal = _bars(curves, radii, peaks, soft)
        if rng.random() < 0.45:
            signal -= self._reflexes(curves, radii, peaks, focus, trees, rng)
        signal *= np.exp(0.4 * rng.random() ** 2 * noise(curves.shape, rng.uniform(1.5, 6), rng))
        if rng.random() < 0.25:  # A glow, or the dark seams of shadow and phase contrast.
            signal += rng.uniform(-0.8, 0.6) * blur(signal, rng.uniform(2, 5))
        if rng.random() < 0.5:
            hidden = _bars(curves, radii, np.full(len(radii), rng.uniform(0.5, 1)), soft)
            ground = ground + hidden * (blur(ground, 5) - ground)
        return ground + signal

    def _reflexes(
        self,
        curves: Curves,
        radii: np.ndarray,
        peaks: np.ndarray,
        focus: float,
        trees: np.ndarray,
        rng: Rng,
    ) -> np.ndarray:
        """A stripe along the middle of wide curves, which can leave only their two walls."""
        depth = _by_tree(trees, -0.3, 0.9, rng) + 0.25 * _along(curves, 20, rng)
        depth = depth.clip(0, 1.05) * np.clip(radii - 1.3, 0, 1)
        aside = rng.normal(0, 0.1, 2) * radii[:, None]
        stripes = Curves(curves.starts + aside, curves.ends + aside, radii, curves.shape)
        soft = np.full(len(radii), focus * rng.uniform(0.7, 1))
        return _bars(stripes, radii * _by_tree(trees, 0.15, 0.45, rng), peaks * depth, soft)


#: Over how many pixels a tube's contrast changes, and by how much at most, in its logarithm.
CHANGES = ((60, 0.45), (10, 0.3))


@SYNTHESIZERS.register_module()
class FissureRenderer(Style):
    """Cracks: a core that opens and closes, inside the band that a person would paint over it."""

    def paint(self, ground: np.ndarray, curves: Curves, contrast: float, rng: Rng) -> np.ndarray:
        opening = np.exp(rng.uniform(0.2, 0.5) * _along(curves, rng.uniform(4, 12), rng))
        radii = np.sqrt(np.maximum(curves.radii**2 - 1.4**2, 0.25)) * opening
        depth = opening ** rng.uniform(0.3, 1.2) * np.exp(0.3 * _along(curves, 50, rng))
        soft = np.full(len(radii), rng.uniform(0.5, 1.1))
        signal = _bars(curves, radii, contrast * depth, soft)
        signal *= np.exp(rng.uniform(0.1, 0.45) * noise(curves.shape, rng.uniform(2, 5), rng))
        hidden = _bars(curves, radii, np.full(len(radii), rng.uniform(0, 0.8)), soft)
        lit_lip = np.roll(signal, rng.integers(-2, 3, 2), (0, 1)) * rng.uniform(-0.35, 0.1)
        stain = blur(signal, rng.uniform(2, 6)) * rng.uniform(-0.3, 0.8)
        return ground * (1 - hidden) + signal + lit_lip + stain


@SYNTHESIZERS.register_module()
class EmbossRenderer(Style):
    """Ridges and furrows in slanting light: one side is lit, and the other is in shade."""

    def paint(self, ground: np.ndarray, curves: Curves, contrast: float, rng: Rng) -> np.ndarray:
        peaks = contrast * np.exp(0.3 * _along(curves, 40, rng))
        soft = np.hypot(rng.uniform(0.5, 1), 0.35 * curves.radii)
        body = _bars(curves, 0.8 * curves.radii, peaks, soft)
        height = _bars(curves, 0.7 * curves.radii, peaks * soft, soft)
        light = rng.uniform(0, 2 * np.pi)
        down, right = (cv2.Sobel(height, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (0, 1))
        shading = np.sin(light) * down + np.cos(light) * right
        return ground + rng.uniform(0.2, 0.8) * body + rng.uniform(1, 2.5) * shading


@SYNTHESIZERS.register_module()
class RibbonRenderer(Style):
    """Roads and rivers: bands of an even tone, which differ from a busy ground in texture."""

    def paint(self, ground: np.ndarray, curves: Curves, contrast: float, rng: Rng) -> np.ndarray:
        shape, ones = curves.shape, np.ones(len(curves.radii))
        clutter = grounds.rubble(shape, rng, boxy=0.7)
        ground = (
            ground * rng.uniform(0.2, 0.6) + contrast * (clutter - clutter.mean()) / clutter.std()
        )
        surface = contrast * (rng.uniform(-0.6, 0.9) + 0.2 * noise(shape, 40, rng))
        surface += contrast * rng.uniform(0, 0.2) * noise(shape, rng.uniform(1.5, 6), rng)
        if rng.random() < 0.4:  # Kerbs.
            inner = curves.with_radii(np.maximum(curves.radii - 1, 0.5)).draw(ones, 0.6 * ones)
            surface += contrast * rng.normal(0, 0.8) * (1 - inner)
        covered = noise(shape, rng.uniform(4, 12), rng) > rng.uniform(1, 3)
        band = curves.draw(ones, rng.uniform(0.5, 1) * ones) * ~covered
        return ground + band * (surface - ground)
