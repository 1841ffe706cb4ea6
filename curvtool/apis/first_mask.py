"""A mask from strokes at once, with no training."""

from functools import cache

import numpy as np

from curvtool.datasets.strokes import check_traced, read_example
from curvtool.imaging.geometry import resize
from curvtool.imaging.planes import Source, read_plane, source_name
from curvtool.imaging.scene import Scene
from curvtool.imaging.selection import Selection, Stack
from curvtool.imaging.voids import wide_voids
from curvtool.inference.loading import load
from curvtool.inference.predictor import Predictor, Segmentation
from curvtool.strokes.labels import marked_label
from curvtool.strokes.look import choose_look
from curvtool.strokes.start import start
from curvtool.utils.shipped import SHIPPED


@cache
def _general() -> Predictor:
    return load(SHIPPED)


def first_mask(
    image: Source,
    strokes: Source,
    not_curves: Source | None = None,
    *,
    complete: bool = False,
    selective: bool = True,
    channel: int | str | None = None,
    stack: Stack | None = None,
) -> Segmentation:
    """The traced curves of one image, and those like them. The arguments are as for `fit`.

    >>> curvtool.first_mask("image.png", "trace.png").mask.shape
    (96, 88)
    """
    scene = Scene.of(read_plane(image, Selection(channel, stack)).pixels).unframed()
    example = read_example(source_name(image), scene, strokes, not_curves)
    check_traced(source_name(strokes), [example])
    look = choose_look(_general().model, [example])
    small = example.zoomed(look.zoom, len(look.weights))
    begun = start(_general().model, look, [small], complete, selective=selective)
    label, _ = marked_label(begun.examples[0], begun.drawn[0], begun.found[0], begun.whole[0], 1)
    probability = scene.placed(np.where(wide_voids(scene.void), 0, resize(label, scene.void.shape)))
    view = scene.placed(example.view)
    return Segmentation(probability, probability > 0.5, view, notes=(look.describe(),))
