"""Layouts of published data sets, sources of whole samples, and training patches."""

from . import holes, layouts, patches, sources, surface, synthetic, traces, transforms

__all__ = ["holes", "layouts", "patches", "sources", "surface", "synthetic", "traces", "transforms"]
