"""The paper's Figures 4 to 6. Figures are made without pyplot, so they need no display."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from curvtool.evaluation.analysis.material import Arrays, Material
from curvtool.imaging.images import to_channels, to_uint8
from curvtool.imaging.pictures import overlay

CHANNELS = {1: ("grey",), 3: ("red", "green", "blue")}
PANEL_ROWS = 3


def intensity_shares(images: Arrays, masks: Arrays, channels: int) -> np.ndarray:
    """The share of all pixels at each 8-bit level: channels x (background, curves) x 256.

    Without masks, every pixel counts as background.
    """
    counts = np.zeros((channels, 512))
    for index, image in enumerate(images):
        levels = to_uint8(to_channels(image, channels)).astype(np.int32)
        if len(masks):
            levels[masks[index]] += 256
        for channel in range(channels):
            counts[channel] += np.bincount(levels[..., channel].ravel(), minlength=512)
    return (counts / counts[0].sum()).reshape(channels, 2, 256)


def histograms(material: Material) -> Figure:
    """Figure 5: intensities of real (top) and synthetic images (bottom), a column a channel."""
    channels = material.synthetic_images[0].shape[2]
    rows = {
        "real": (material.train_images, material.train_masks),
        "synthetic": (material.synthetic_images, material.synthetic_masks),
    }
    figure = Figure((2 + 3.5 * channels, 5.5), layout="constrained")
    grid = figure.subplots(2, channels, sharex=True, sharey="col", squeeze=False)
    for row, (name, (images, masks)) in zip(grid, rows.items(), strict=True):
        shares = intensity_shares(images, masks, channels)
        for axes, channel, (rest, curves) in zip(row, CHANNELS[channels], shares, strict=True):
            axes.stairs(rest + curves, fill=True, color="0.75", label="all pixels")
            if len(masks):
                axes.stairs(curves, fill=True, color="C3", label="curves")
            # Logarithmic, or a black frame's peak would flatten the rest.
            axes.set(title=f"{name} ({len(images)}), {channel}", yscale="log", ylim=(1e-5, 1))
        row[0].set_ylabel("share of pixels")
    grid[1, 0].legend()
    figure.supxlabel("intensity")
    return figure


def tsne(features: Mapping[str, np.ndarray], network: str) -> Figure:
    """Figure 6: named sets of count x features, laid out together in the plane."""
    together = np.concatenate(list(features.values()))
    perplexity = min(30.0, max(1.0, (len(together) - 1) / 3))
    points = TSNE(perplexity=perplexity, init="random", random_state=0).fit_transform(together)
    ends = np.cumsum([len(group) for group in features.values()])
    figure = Figure((6, 6), layout="constrained")
    axes = figure.subplots()
    for name, group in zip(features, np.split(points, ends[:-1]), strict=True):
        axes.scatter(group[:, 0], group[:, 1], s=18, alpha=0.75, label=f"{name} ({len(group)})")
    axes.set(title=f"t-SNE of {network} features", xticks=[], yticks=[])
    figure.legend(loc="outside lower center", ncols=len(features))
    return figure


def panel(material: Material) -> Figure:
    """Figure 4: each step from the trace to a labelled synthetic image, for the first samples."""
    traced = range(min(PANEL_ROWS, len(material.traced_images)))
    synthetic = range(min(PANEL_ROWS, len(material.synthetic_images)))
    columns: dict[str, Arrays] = {
        "noisy skeleton": [
            overlay(material.traced_images[i], material.skeletons[i], 1.0) for i in traced
        ],
        "inpainting mask": material.inpainting_masks,
        "background": material.backgrounds,
        "generated curves": material.synthetic_masks,
        "synthetic image": material.synthetic_images,
        "curves on the image": [
            overlay(material.synthetic_images[i], material.synthetic_masks[i], 0.4)
            for i in synthetic
        ],
    }
    columns = {title: arrays for title, arrays in columns.items() if len(arrays)}
    rows = max(len(traced), len(synthetic))
    height, width = material.synthetic_images[0].shape[:2]
    cell = 3 * min(2.0, height / width)
    figure = Figure((3 * len(columns), cell * rows + 0.3), layout="constrained")
    grid = figure.subplots(rows, len(columns), squeeze=False)
    for column, (title, arrays) in zip(grid.T, columns.items(), strict=True):
        column[0].set_title(title)
        for index, axes in enumerate(column):
            axes.set_axis_off()
            if index < len(arrays):
                axes.imshow(to_channels(np.atleast_3d(to_uint8(arrays[index])), 3))
    return figure
