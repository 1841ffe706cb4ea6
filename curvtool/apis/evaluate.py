"""Scoring mask files against the truth."""

from pathlib import Path
from typing import Any

import numpy as np

from curvtool.errors import InputError
from curvtool.evaluation.scores import Scores, describe_protocol, score, summarize
from curvtool.imaging.images import read_mask, read_pixels, size_text, to_channels
from curvtool.imaging.listing import Listing, find_images, name_some
from curvtool.imaging.pairing import Pairing, pair
from curvtool.utils.files import PathLike


def evaluate(predictions: PathLike, truth: PathLike, fov: PathLike | None = None) -> dict[str, Any]:
    """Score predicted masks against the truth. Each argument is a file or a folder.

    `predictions` may be the output folder of `curvtool predict`, whose probabilities give the AUC.
    Its subfolders, as `--recursive` writes them, are paired with those of the same name.
    The result is what `curvtool evaluate --json` writes.

    >>> from curvtool.apis.evaluate import evaluate
    >>> evaluate("trace.png", "mask.png")["mean"]["precision"]
    1.0
    """
    root = Path(predictions)
    root = root / "masks" if (root / "masks").is_dir() else root
    is_results = root.absolute().name == "masks"
    masks = find_images([root], recursive=is_results)
    labels = find_images([truth], recursive=any(masks.subfolders))
    if root.is_file() and Path(truth).is_file():
        pairing = Pairing([(masks.files[0], labels.files[0])], [])
    else:
        pairing = _pair_trees(masks, labels)
    below = dict(zip(masks.files, masks.subfolders, strict=True))
    scored = [mask for mask, _ in pairing.pairs]
    paired = Listing(scored, [below[mask] for mask in scored], [])
    views = {} if fov is None else _fields_of_view(paired, pairing, Path(fov))
    images = {
        name: _score_files(mask, label, views.get(mask), _probabilities(mask, below[mask]))
        for name, (mask, label) in zip(paired.names, pairing.pairs, strict=True)
    }
    return {
        **summarize(images, describe_protocol(len(images), len(views))),
        "unpaired": [str(path) for path in pairing.unpaired],
        "passed_over": [str(path) for path in masks.passed_over],
    }


def _pair_trees(left: Listing, right: Listing) -> Pairing:
    """Folder by folder if the two have a subfolder in common, since names may repeat there."""
    shared = set(left.subfolders) & set(right.subfolders)
    if not any(shared):
        return pair(left.files, right.files)
    pairs, unpaired = [], []
    for folder in dict.fromkeys([*left.subfolders, *right.subfolders]):
        ours, theirs = left.inside(folder), right.inside(folder)
        pairing = pair(ours, theirs) if folder in shared else Pairing([], ours + theirs)
        pairs += pairing.pairs
        unpaired += pairing.unpaired
    return Pairing(pairs, unpaired)


def _fields_of_view(masks: Listing, pairing: Pairing, fov: Path) -> dict[Path, Path]:
    """Each prediction's field of view. One file serves them all."""
    if fov.is_file():
        return dict.fromkeys(masks.files, fov)
    labels = [label for _, label in pairing.pairs]
    found = find_images([fov], recursive=any(masks.subfolders), exclude=labels)
    views = dict(_pair_trees(masks, found).pairs)
    if missing := [mask for mask in masks.files if mask not in views]:
        raise InputError(f"{fov}: holds no field of view for {name_some(missing)}")
    return views


def _probabilities(mask: Path, subfolder: str) -> Path | None:
    root = mask.absolute().parents[subfolder.count("/")]
    soft = root.parent / "probabilities" / subfolder / mask.name
    return soft if root.name == "masks" and soft.is_file() else None


def _score_files(mask: Path, label: Path, fov: Path | None, soft: Path | None) -> Scores:
    truth = read_mask(label)

    def fitting(array: np.ndarray, path: Path) -> np.ndarray:
        if array.shape != truth.shape:
            raise InputError(f"{path}: is {size_text(array)}, but {label} is {size_text(truth)}")
        return array

    prediction = fitting(read_mask(mask), mask)
    view = fitting(read_mask(fov), fov) if fov else None
    # The AUC depends on the order of the values alone, which a stretch of contrast could tie.
    probability = fitting(to_channels(read_pixels(soft), 1)[..., 0], soft) if soft else None
    _check_polarity(label, *(side if view is None else side[view] for side in (truth, prediction)))
    return score(prediction, truth, probability, view)


def _check_polarity(label: Path, truth: np.ndarray, prediction: np.ndarray) -> None:
    """Refuse a truth that is mostly foreground, if its opposite would score a higher Dice."""
    true, predicted = np.count_nonzero(truth), np.count_nonzero(prediction)
    if not truth.size / 2 < true < truth.size:
        return
    hits = np.count_nonzero(truth & prediction)
    if (predicted - hits) / (predicted + truth.size - true) > hits / (predicted + true):
        raise InputError(
            f"{label}: looks inverted: {true / truth.size:.0%} of it is foreground, and the "
            "prediction lies on the rest; save it with white curves on black"
        )
