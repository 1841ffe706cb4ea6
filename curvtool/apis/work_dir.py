"""The folder that a run writes its records to."""

from pathlib import Path

from curvtool.errors import InputError
from curvtool.inference import store
from curvtool.pipeline.config import find_config
from curvtool.pipeline.plan import Plan
from curvtool.utils.files import PathLike

MARKER = ".curvtool"
OUTPUTS = (
    "config.json",
    "measured.json",
    "preview.png",
    "traced_overlay.png",
    "agreement.json",
    "analysis",
    "test_results",
)


def default_work_dir(config: PathLike, plan: Plan) -> Path:
    path = find_config(config).resolve()
    return Path(plan.config.get("work_dir") or Path("work_dirs", path.parent.name, path.stem))


def check_model_dir(model_dir: Path, work_dir: Path) -> None:
    """Refuse now what could not be moved aside once the training is done."""
    if model_dir.exists() and not model_dir.is_dir():
        raise InputError(f"{model_dir}: is a file; a model is a folder")
    if (model_dir / store.DESCRIPTION).exists():
        store.read_description(model_dir)
    elif (model_dir / store.WEIGHTS).exists() and not (work_dir / MARKER).exists():
        raise InputError(
            f"{model_dir / store.WEIGHTS}: would be overwritten; choose another folder"
        )


def claim(work_dir: Path) -> None:
    """Mark the folder as a run's, unless a run would replace something in it that no run wrote."""
    taken = [work_dir / name for name in OUTPUTS if (work_dir / name).exists()]
    if taken and not (work_dir / MARKER).exists():
        raise InputError(f"{taken[0]}: would be overwritten; choose another --work-dir")
    work_dir.mkdir(parents=True, exist_ok=True)
    (work_dir / MARKER).touch()
