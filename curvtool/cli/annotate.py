"""Check and correct masks in the browser, and get the table of measurements.

The page is served to this computer only, and needs no internet. Every stroke is saved at once,
and the model learns from it in the background.
"""

import argparse
import shlex
import signal
import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path

from curvtool.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("images", type=Path, metavar="FOLDER", help="a folder of images, or one image")
    add(
        "--model",
        type=Path,
        metavar="DIR",
        help="default: curvtool_model in the folder, or <name>_model beside one image",
    )
    add("--trace", type=Path, metavar="FILE.png", help="for one image; default: <name>_trace.png")
    add("--start-from", type=Path, metavar="TRACE", help="for one image: another tool's trace")
    add("--unlabeled", type=Path, metavar="DIR", help="more images of the same kind, to learn from")
    add("--minutes", type=options.positive, metavar="N", help="about how long a fit takes")
    add("--port", type=int, default=0, metavar="N", help="default: the same for the same folder")
    add("--no-browser", action="store_true", help="only print the page's address")
    add("--overwrite", action="store_true", help="allow changing a trace or model made elsewhere")
    options.add_selection(parser)
    options.add_overrides(parser)


def run(args: argparse.Namespace) -> int:
    from curvtool.annotate.fitting import FitOptions
    from curvtool.annotate.server import Server
    from curvtool.annotate.workspace import Workspace
    from curvtool.utils.console import say

    workspace = Workspace(
        args.images,
        trace=args.trace,
        model=args.model,
        start=args.start_from,
        unlabeled=args.unlabeled,
        options=FitOptions(minutes=args.minutes, cfg_options=args.cfg_options),
        overwrite=args.overwrite,
        selection=options.selection(args),
    )
    # Leaving by way of the `with` stops a running fit.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(workspace), Server(workspace, args.port) as server, suppress(KeyboardInterrupt):
        workspace.begin()
        say(f"Open {server.url}")
        say("Each stroke is saved at once. Press Ctrl-C here when you are done.")
        if not args.no_browser:  # In a thread, since some browsers return only when they close.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
    if workspace.shelf.has_model:
        model = shlex.quote(str(workspace.shelf.folder))
        say(f"\nFor more images: curvtool predict {model} IMAGES -o RESULTS")
    return 0
