"""The stages that curvtool ships."""

from . import banks, feedback, labels, traces, training, translator

__all__ = ["banks", "feedback", "labels", "traces", "training", "translator"]
