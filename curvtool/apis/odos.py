"""The ODoS channels of one image, as an array and as a picture."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw
from skimage.color import hsv2rgb

from curvtool.errors import InputError
from curvtool.features.odos import ODoS
from curvtool.imaging.images import read_image, read_pixels, to_uint8, write_image
from curvtool.imaging.selection import Selection, Stack
from curvtool.utils.files import PathLike

ROWS, COLUMNS = 320, 768  # of a tile: the filter is fastest while its 25 planes stay in the cache
PANEL = 1024  # about the longest side of a channel in the picture
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def odos(
    image: PathLike | np.ndarray,
    *,
    picture: PathLike | None = None,
    channel: int | str | None = None,
    stack: Stack | None = None,
    **options: Any,
) -> np.ndarray:
    """What a network sees of an image behind `ODoS`: float32, height x width x channels.

    By default the channels are the image's own (1 or 3), three steps, and the orientation.

    Args:
        image: A file, or an array of height x width (x channels).
        picture: A new file in which to draw the channels side by side.
        channel: The file's channel to read: a number, counted from 1, or a name.
        stack: How to project the file's slices or frames: "max", "min" or "mean".
        options: Arguments of `ODoS`, such as `polarity="bright"` or `steps=[2, 3]`.

    >>> curvtool.odos("image.png").shape
    (96, 88, 7)
    """
    if picture is not None:
        if Path(picture).exists():
            raise InputError(f"{picture}: exists already; choose another name for the picture")
        if Path(picture).suffix.lower() not in PICTURE_SUFFIXES:
            raise InputError(f"{picture}: a picture's name ends in {', '.join(PICTURE_SUFFIXES)}")
    pixels = read_pixels(image, Selection(channel, stack))
    # An image that is ready, from 0 to 1, is filtered as it is.
    is_image = pixels.dtype.kind == "f" and ((pixels >= 0) & (pixels <= 1)).all()
    pixels = pixels.astype(np.float32) if is_image else read_image(pixels)
    height, width, channels = pixels.shape
    module = ODoS(channels, **options)
    features = np.empty((module.out_channels, height, width), np.float32).transpose(1, 2, 0)
    for row, col in itertools.product(range(0, height, ROWS), range(0, width, COLUMNS)):
        top, left = max(row - module.reach, 0), max(col - module.reach, 0)
        tile = pixels[top : row + ROWS + module.reach, left : col + COLUMNS + module.reach]
        with torch.inference_mode():
            result = module(torch.from_numpy(tile).permute(2, 0, 1)[None].contiguous())
        inner = result[0].permute(1, 2, 0)[row - top :, col - left :][:ROWS, :COLUMNS]
        features[row : row + ROWS, col : col + COLUMNS] = inner.numpy()
    if picture is not None:
        write_image(Path(picture), draw_channels(features, module.channel_names))
    return features


def draw_channels(features: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """8-bit RGB pixels with a named panel for each channel. Orientation is drawn as hue."""
    stride = math.ceil(max(features.shape[:2]) / PANEL)
    features = features[::stride, ::stride]
    height, width, count = features.shape
    columns = math.ceil(count / math.ceil(count / 4))
    sheet = Image.new("RGB", (columns * width, math.ceil(count / columns) * height))
    for index, name in enumerate(names):
        plane = features[..., index]
        if name == "orientation":
            shown = hsv2rgb(np.dstack([plane, np.full_like(plane, 0.8), plane > 0]))
        else:
            low, high = np.percentile(plane, [0, 99.5])
            shown = (plane - low) / max(high - low, 1e-6)
        panel = Image.fromarray(to_uint8(shown)).convert("RGB")
        ImageDraw.Draw(panel).text(
            (6, 4), name, "white", font_size=16, stroke_width=2, stroke_fill=0
        )
        sheet.paste(panel, (index % columns * width, index // columns * height))
    return np.asarray(sheet)
