"""The model that comes with curvtool."""

from importlib.resources import files
from pathlib import Path

from curvtool.utils.files import PathLike

GENERAL = "general"
SHIPPED = Path(str(files("curvtool") / "assets" / GENERAL))


def model_folder(name: PathLike) -> Path:
    """The name "general" stands for the shipped model, unless a model here has that name."""
    is_shipped = name == GENERAL and not Path(name, "model.json").exists()
    return SHIPPED if is_shipped else Path(name)


def general_folder(name: str) -> Path:
    """In a config, "general" is always the shipped model."""
    return SHIPPED if name == GENERAL else Path(name)
