"""Trace an image's curves in the browser, fit a model, and see its prediction.

The page is served to this computer only, and needs no internet. Every stroke is saved at once.
"""

import argparse
import shlex
import signal
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from curvtool.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", type=Path)
    add("--trace", type=Path, metavar="FILE.png", help="default: <name>_trace.png beside the image")
    add("--model", type=Path, metavar="DIR", help="default: <name>_model beside the image")
    add("--start-from", type=Path, metavar="TRACE", help="begin with a trace from another tool")
    add("--unlabeled", type=Path, metavar="DIR", help="more images of the same kind, to learn from")
    add("--minutes", type=options.positive, metavar="N", help="about how long a fit takes")
    add("--port", type=int, default=0, metavar="N", help="default: any that is free")
    add("--no-browser", action="store_true", help="only print the page's address")
    add("--overwrite", action="store_true", help="allow changing a trace or model made elsewhere")
    options.add_selection(parser)
    options.add_overrides(parser)


def run(args: argparse.Namespace) -> int:
    from curvtool.annotate.fitting import DESCRIPTION
    from curvtool.annotate.server import Server
    from curvtool.annotate.workspace import Workspace
    from curvtool.utils.console import say

    fit_options = [f"--cfg-options={option}" for option in args.cfg_options]
    fit_options += [f"--minutes={args.minutes}"] if args.minutes else []
    workspace = Workspace(
        args.image,
        trace=args.trace,
        model=args.model,
        start=args.start_from,
        unlabeled=args.unlabeled,
        fit_options=fit_options,
        overwrite=args.overwrite,
        selection=options.selection(args),
    )
    # Leaving by way of the `with` stops a running fit.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Server(workspace, args.port) as server, suppress(KeyboardInterrupt):
        workspace.fitting.show_earlier_model()
        say(f"Open {server.url}")
        say(f"Each stroke is saved to {workspace.trace.path}. Press Ctrl-C here when you are done.")
        if not args.no_browser:  # In a thread, since some browsers return only when they close.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
    model = workspace.fitting.model
    if (model / DESCRIPTION).exists():
        say(f"\nNext: curvtool predict {shlex.quote(str(model))} IMAGES -o RESULTS")
    return 0
