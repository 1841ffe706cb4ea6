"""From a few strokes to labels: how to show images to the general model, and what to keep."""
