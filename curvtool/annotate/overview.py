"""What the page is told: the state of the workspace, and the strip of its images."""

from typing import Any

from curvtool.annotate.catalog import Item
from curvtool.annotate.shelf import SLIDERS
from curvtool.annotate.workspace import Workspace
from curvtool.errors import InputError
from curvtool.utils.spreadsheet import legible

# Of the places where the fit would like a stroke, so many move their image up the strip.
MAX_PLACES = 3


def state(workspace: Workspace, image: str) -> dict[str, Any]:
    """With the image of this id, or else the first."""
    shelf, learner, results = workspace.shelf, workspace.learner, workspace.results
    work = learner.status()  # First: once it is idle, what it has made is there.
    choices, is_learning = shelf.choices, learner.is_learning
    run = choices.run if results.are_there else {}
    is_old = run.get("basis") != results.basis(shelf) or is_learning
    item = workspace.items.get(image) or workspace.listed()[0]
    return dict(
        id=workspace.id,
        name=legible(workspace.target.resolve().name),
        image=_image(workspace, item, is_learning),
        strip_version=f"{workspace.changes}-{workspace.masks.verdict_count}-{shelf.version}",
        drawn=len(workspace.drawn),
        choices={
            key: getattr(choices, key) for key in ("channel", "stack", "pixel_size", *SLIDERS)
        },
        work=work,
        models=shelf.listing,
        model_refusal=shelf.refusal,
        found=shelf.feedback.get("found"),
        warnings=shelf.feedback.get("warnings", []),
        results=run and run | dict(folder=str(results.folder), is_old=is_old),
    )


def strip(workspace: Workspace) -> list[dict[str, Any]]:
    """The images in the folder's order. Those of lower `rank` need a look sooner."""
    asked = [place.get("id") for place in workspace.shelf.feedback.get("places", [])[:MAX_PLACES]]

    def entry(item: Item) -> dict[str, Any]:
        verdict = workspace.masks.verdicts.get(item.id, {})
        problem, is_drawn = verdict.get("problem", ""), item in workspace.drawn
        rank = verdict.get("confidence", 1) - (item.id in asked) - 2 * bool(problem)
        return dict(id=item.id, name=item.name, drawn=is_drawn, rank=rank, problem=problem)

    return [*map(entry, workspace.listed())]


def _image(workspace: Workspace, item: Item, is_learning: bool) -> dict[str, Any]:
    about = dict(id=item.id, name=item.name, **workspace.choices_in(item.path))
    try:
        sheet = workspace.sheet(item)
    except InputError as error:
        return about | dict(failure=str(error))
    is_current, prediction = workspace.masks.refresh(sheet, is_learning), sheet.prediction
    found, strokes, size = prediction.segmentation, sheet.strokes, sheet.plane.pixel_size
    if sheet.plane.pixels.shape[2] == 1 and not workspace.selection.channel:
        about["channels"] = []
    places = workspace.shelf.feedback.get("places", [])
    return about | dict(
        shape=strokes.shape,
        pixel_size=size and str(size),
        refusal=strokes.refusal,
        strokes_version=strokes.version,
        mask_version=found and f"{prediction.number}-{is_learning and strokes.version}",
        mask_is_current=is_current,
        mask_failure=prediction.failure,
        flags=found.flags if found else [],
        places=[[place["row"], place["column"]] for place in places if place.get("id") == item.id],
    )
