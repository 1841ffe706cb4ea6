"""The whole analysis, written to a folder."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from curvtool.evaluation.analysis import plots
from curvtool.evaluation.analysis.distance import MIN_SAMPLES, frechet_distance
from curvtool.evaluation.analysis.embedding import INCEPTION, Embedder
from curvtool.evaluation.analysis.material import Material
from curvtool.utils.files import atomic, write_json

#: The columns of Table 2, as fields of Material.
COMPARISONS = {
    "A": ("synthetic_masks", "train_masks"),
    "B": ("synthetic_masks", "train_images"),
    "C": ("background_bank", "train_images"),
    "D": ("synthetic_images", "train_images"),
    "E": ("train_images", "test_images"),
}
TSNE_SETS = {
    "synthetic": "synthetic_images",
    "real, training": "train_images",
    "real, test": "test_images",
}


def _compare(
    material: Material, sets: tuple[str, str], features: Callable[[str], np.ndarray]
) -> dict:
    counts = [len(getattr(material, name)) for name in sets]
    entry = {"sets": list(sets), "counts": counts}
    if min(counts) < MIN_SAMPLES:
        return {**entry, "distance": None, "refused": f"needs {MIN_SAMPLES} images a side"}
    return {**entry, "distance": frechet_distance(*map(features, sets))}


def analyze(
    material: Material, out: Path, network: str = INCEPTION, weights: Path | None = None
) -> dict:
    """Write distances.json, histograms.png, tsne.png and panel.png, and return the distances.

    `network` is "inception" or a timm name, and `weights` a local file in place of its download.
    The result has the `measure`'s name, the `network`, and `comparisons` A to E. Each of those
    has its `sets`, their `counts` and the `distance`, which is None where it was `refused`.
    """
    embedder = Embedder(network, weights)

    @cache
    def features(name: str) -> np.ndarray:
        return embedder(getattr(material, name))

    result = {
        "measure": embedder.distance_name,
        "network": network,
        "comparisons": {
            column: _compare(material, sets, features) for column, sets in COMPARISONS.items()
        },
    }
    write_json(out / "distances.json", result)
    present = {label: name for label, name in TSNE_SETS.items() if len(getattr(material, name))}
    figures = {
        "histograms": plots.histograms(material),
        "tsne": plots.tsne({label: features(name) for label, name in present.items()}, network),
        "panel": plots.panel(material),
    }
    for name, figure in figures.items():
        with atomic(out / f"{name}.png") as temporary:
            figure.savefig(temporary, dpi=120)
    return result
