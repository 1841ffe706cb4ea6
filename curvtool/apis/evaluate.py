"""Scoring mask files against the truth."""

from pathlib import Path
from typing import Any

import numpy as np

from curvtool.errors import InputError
from curvtool.evaluation.scores import Scores, describe_protocol, score, summarize
from curvtool.imaging.images import read_image, read_mask, size_text
from curvtool.imaging.pairing import Pairing, list_images, list_masks, name_some, output_names, pair
from curvtool.utils.files import PathLike


def evaluate(predictions: PathLike, truth: PathLike, fov: PathLike | None = None) -> dict[str, Any]:
    """Score predicted masks against the truth. Each argument is a file or a folder.

    `predictions` may be the output folder of `curvtool predict`, whose probabilities give the AUC.
    The result is what `curvtool evaluate --json` writes.

    >>> from curvtool.apis.evaluate import evaluate
    >>> evaluate("trace.png", "mask.png")["mean"]["precision"]
    1.0
    """
    masks, labels = list_masks([predictions]), list_images([truth])
    two_files = Path(predictions).is_file() and Path(truth).is_file()
    pairing = Pairing([(masks[0], labels[0])], []) if two_files else pair(masks, labels)
    views = {} if fov is None else _fields_of_view(pairing, Path(fov))
    names = output_names([mask for mask, _ in pairing.pairs])
    images = {
        name: _score_files(mask, label, views.get(mask))
        for name, (mask, label) in zip(names, pairing.pairs, strict=True)
    }
    summary = summarize(images, describe_protocol(len(images), len(views)))
    return {**summary, "unpaired": [str(path) for path in pairing.unpaired]}


def _fields_of_view(pairing: Pairing, fov: Path) -> dict[Path, Path]:
    """Each prediction's field of view. One file serves them all."""
    masks, labels = (list(side) for side in zip(*pairing.pairs, strict=True))
    if fov.is_file():
        return dict.fromkeys(masks, fov)
    used = {label.resolve() for label in labels}
    views = dict(pair(masks, [f for f in list_images([fov]) if f.resolve() not in used]).pairs)
    if missing := [mask for mask in masks if mask not in views]:
        raise InputError(f"{fov}: holds no field of view for {name_some(missing)}")
    return views


def _score_files(mask: Path, label: Path, fov: Path | None) -> Scores:
    truth = read_mask(label)

    def fitting(array: np.ndarray, path: Path) -> np.ndarray:
        if array.shape != truth.shape:
            raise InputError(f"{path}: is {size_text(array)}, but {label} is {size_text(truth)}")
        return array

    soft = mask.absolute().parent.parent / "probabilities" / mask.name
    has_soft = mask.absolute().parent.name == "masks" and soft.is_file()
    return score(
        fitting(read_mask(mask), mask),
        truth,
        fitting(read_image(soft, channels=1)[..., 0], soft) if has_soft else None,
        fitting(read_mask(fov), fov) if fov else None,
    )
