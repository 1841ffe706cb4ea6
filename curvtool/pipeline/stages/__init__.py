"""The stages that curvtool ships."""

from . import banks, feedback, labels, training, translator

__all__ = ["banks", "feedback", "labels", "training", "translator"]
