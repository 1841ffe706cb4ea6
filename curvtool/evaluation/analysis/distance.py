"""The Fréchet distance between two sets of feature vectors."""

import numpy as np

from curvtool.errors import InputError

MIN_SAMPLES = 2


def _moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and a factor R of the covariance R'R with no more rows than samples or features."""
    mean = features.mean(0, dtype=np.float64)
    centred = (features - mean) / np.sqrt(len(features) - 1)
    return mean, np.asarray(np.linalg.qr(centred, mode="r"))


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """|m1 - m2|^2 + trace(C1 + C2 - 2 sqrt(C1 C2)), for two arrays of samples x features.

    The roots of the eigenvalues of C1 C2 are the singular values of R1 R2'. That matrix is as
    small as the sets are, and its values stay real where the covariances are singular.
    The distance grows as sets shrink, so compare only distances from equal counts.
    """
    if min(len(first), len(second)) < MIN_SAMPLES:
        counts = f"{len(first)} and {len(second)}"
        raise InputError(f"a Fréchet distance needs {MIN_SAMPLES} images a side, not {counts}")
    (mean1, factor1), (mean2, factor2) = _moments(first), _moments(second)
    roots = np.linalg.svd(factor1 @ factor2.T, compute_uv=False)
    spread = np.square(factor1).sum() + np.square(factor2).sum() - 2 * roots.sum()
    return max(0.0, float(np.square(mean1 - mean2).sum() + spread))
