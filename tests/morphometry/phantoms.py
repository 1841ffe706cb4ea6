"""Images of curves whose true width is known, drawn finely, blurred, and then sampled."""

import cv2
import numpy as np

FINE = 4


def phantom(widths, blur=1.0, noise=0.05, round_=False, zoom=1, length=160, turn=0.2, seed=0):
    """Bright wavy curves of height 1 on sloping ground, and each pixel's distance to each curve.

    `widths`, `blur` and `length` are in pixels before the `zoom`.
    """
    gaps = np.add(widths, 22)
    middles = np.cumsum(gaps) - gaps / 2
    shape = round(zoom * (gaps.sum() + turn * length + 12)), round(zoom * length)

    def distances(fine):
        rows, columns = ((np.arange(n * fine, dtype="f4") + 0.5) / fine / zoom for n in shape)
        course = 6 + turn * columns + 4 * np.sin(columns / 25)
        slope = turn + 4 / 25 * np.cos(columns / 25)
        return [abs(rows[:, None] - course - m) / np.hypot(1, slope) for m in middles.astype("f4")]

    depths = (1 - (2 * d / w) ** 2 for d, w in zip(distances(FINE), widths, strict=True))
    sharp = sum(np.sqrt(d.clip(0)) if round_ else (d > 0).astype("f4") for d in depths)
    blurred = cv2.GaussianBlur(sharp, (0, 0), blur * zoom * FINE)
    image = cv2.resize(blurred, shape[::-1], interpolation=cv2.INTER_AREA).astype(float)
    image += np.linspace(0, 0.5, shape[0])[:, None]
    image += np.random.default_rng(seed).normal(0, noise, shape)
    return image, [d * zoom for d in distances(1)]


def drawn_mask(distances, widths):
    return np.any([d < max(w / 2, 0.6) for d, w in zip(distances, widths, strict=True)], axis=0)
