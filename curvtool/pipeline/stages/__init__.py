"""The stages that curvtool ships."""

from . import banks, examples, feedback, labels, strokes, traces, training, translator

__all__ = ["banks", "examples", "feedback", "labels", "strokes", "traces", "training", "translator"]
