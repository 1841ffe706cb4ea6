"""The main job on a photograph that scikit-image ships, so that no data is downloaded."""

from importlib.resources import files
from pathlib import Path

import numpy as np
from skimage import data

from curvtool.apis.fit import RECORDS, fit
from curvtool.apis.predict import predict_files
from curvtool.errors import InputError
from curvtool.imaging.geometry import resize
from curvtool.imaging.images import read_mask, write_image
from curvtool.utils.console import say
from curvtool.utils.files import PathLike

TRACE = Path(str(files("curvtool") / "assets" / "retina_trace.png"))
MARKER = "README.txt"
NOTE = """Made by `curvtool demo`.
retina.png is skimage.data.retina, by Mikael Häggström (CC0), at half its size.
trace.png is model-labelled: twelve stretches of a model's centre lines, shaken like quick strokes.
"""


def photograph() -> np.ndarray:
    return resize(data.retina(), (706, 706))


def demo(output: PathLike = "demo", minutes: float | None = None) -> None:
    folder = Path(output)
    if folder.is_file() or (any(folder.glob("[!.]*")) and not _is_demo(folder)):
        raise InputError(f"{folder}: holds other files; choose a new folder for the demo with -o")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text(NOTE, encoding="utf-8")
    image, trace, model = folder / "retina.png", folder / "trace.png", folder / "model"
    for path, pixels in ((image, photograph()), (trace, read_mask(TRACE))):
        if not path.exists():  # The user may have corrected the trace since.
            write_image(path, pixels)

    say(f"Learning from {image} and the twelve model-labelled strokes in {trace}")
    predictor = fit(image, trace, output=model, minutes=minutes, overwrite=True)
    predict_files(predictor, [image], folder / "results", overwrite=True)
    say("Open these:")
    say(f"  {model / RECORDS / 'preview.png'}  the strokes, and the curves like them")
    say(f"  {folder / 'results' / 'overlays' / 'retina.jpg'}  the result over the photograph")
    say(f"  {folder / 'results' / 'masks' / 'retina.png'}  the mask")


def _is_demo(folder: Path) -> bool:
    return (folder / MARKER).is_file() and (folder / MARKER).read_bytes().startswith(
        NOTE[:20].encode()
    )
