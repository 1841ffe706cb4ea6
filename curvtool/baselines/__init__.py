"""The sixteen methods that YoloCurvSeg is compared with, in its section 4.4.

Nothing else imports this package. A config registers its classes through `custom_imports`.
"""

from . import (
    base,
    branches,
    confident,
    crf,
    ensembles,
    gce,
    labels,
    peers,
    regularizers,
    tree_energy,
    walker,
)

__all__ = [
    "base",
    "branches",
    "confident",
    "crf",
    "ensembles",
    "gce",
    "labels",
    "peers",
    "regularizers",
    "tree_energy",
    "walker",
]
