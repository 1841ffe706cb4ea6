"""The process in which the page fits, and runs commands just as they would be typed."""

import os
from importlib import import_module

from curvtool.annotate.worker import fit, serve
from curvtool.cli.main import main
from curvtool.utils.heap import keep_freed_memory

if __name__ == "__main__":
    if hasattr(os, "nice"):  # The page comes first. Windows has no such call.
        os.nice(5)
    keep_freed_memory()
    import_module("curvtool.apis.fit")  # While the first strokes are still being drawn.
    serve(dict(fit=fit, command=main))
