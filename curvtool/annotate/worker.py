"""The inside of the worker process. It stays, so that PyTorch is loaded only once.

Each line of its input is a job in JSON. It prints what the job prints, and then `DONE` with the
job's exit status.
"""

import json
import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tifffile

from curvtool.errors import CurvtoolError, InputError
from curvtool.imaging.planes import read_plane
from curvtool.imaging.selection import Selection

DONE = "\x1edone "
ERROR = "curvtool: error: "


def fit(images: list[dict], unlabeled: list[dict], cache: str, **options: Any) -> int:
    """Each image is a `path` and a plane's `label`, with the files of its strokes."""
    from curvtool.apis.fit import fit as fit_files
    from curvtool.pipeline.config import parse_option

    os.environ["CURVTOOL_CACHE"] = cache
    selection = Selection(options.pop("channel"), options.pop("stack"))
    are_planes = any(image["label"] for image in [*images, *unlabeled])

    def as_file(image: dict) -> str:
        """`fit` takes one plane of a file, so those of a stack are saved to their `copy`."""
        plane = read_plane(image["path"], selection, image["label"])
        if not are_planes:
            return image["path"]
        size = plane.pixel_size and plane.pixel_size.to("um")
        stated = dict(PhysicalSizeX=size.width, PhysicalSizeY=size.height) if size else {}
        tifffile.imwrite(image["copy"], plane.pixels.squeeze(), metadata=stated)
        return image["copy"]

    others = []
    for image in unlabeled:
        with suppress(InputError):  # The strip names a file that cannot be read.
            others.append(as_file(image))
    fit_files(
        [as_file(image) for image in images],
        [image.get("curves") for image in images],
        not_curves=[image.get("not_curves") for image in images],
        unlabeled=others or None,
        selective=False,  # People accept the branches that catch the eye, and reject the unwanted.
        # Strokes that were drawn on the page cannot be those of another image.
        overrides={"look.check": False} | dict(map(parse_option, options.pop("cfg_options"))),
        channel=None if are_planes else selection.channel,
        stack=None if are_planes else selection.stack,
        **options,
    )
    return 0


def serve(kinds: dict[str, Callable[..., int]]) -> None:
    jobs: queue.Queue[dict] = queue.Queue()

    def listen() -> None:
        for line in sys.stdin:
            jobs.put(json.loads(line))
        os._exit(1)  # The server has gone, and nobody waits for the job.

    threading.Thread(target=listen, daemon=True).start()
    while job := jobs.get():
        try:
            status = kinds[job.pop("kind")](**job)
        except (CurvtoolError, OSError) as error:
            print(ERROR + " ".join(str(error).splitlines()))
            status = 1
        print(f"\n{DONE}{status}", flush=True)
