"""The settings that only prediction reads. They join a model as it leaves the cache."""

from pathlib import Path
from typing import Any

from curvtool.errors import InputError
from curvtool.inference import store
from curvtool.inference.contract import Predictable
from curvtool.registry import MODELS
from curvtool.utils.files import read_json

#: Arguments of a `Predictable` that are in no training stage's key, with the types that they take.
AT_PREDICTION: dict[str, Any] = dict(
    threshold=int | float, width_scale=int | float, sensitivity=int | float, flips=bool
)
#: The file in which a config's stage `profile` describes the images that the model learned from.
PROFILE = "profile.json"


def is_segmenter(config: dict) -> bool:
    kind: Any = MODELS.get(config["type"])
    return isinstance(kind, type) and issubclass(kind, Predictable) and kind.takes_images_alone


def prediction_settings(config: dict) -> dict[str, Any]:
    """Those that a model's config gives."""
    settings = {k: config[k] for k in AT_PREDICTION if k in config and is_segmenter(config)}
    for name, value in settings.items():
        if not isinstance(value, AT_PREDICTION[name]):
            wanted = "true or false" if AT_PREDICTION[name] is bool else "a number"
            raise InputError(f"{name}={value!r}: must be {wanted}, without quotes")
    return settings


def published(source: Path, config: dict) -> dict:
    """The `model` entry of a trained model's description, as its users get it."""
    return store.read_description(source)["model"] | prediction_settings(config)


def profile_of(plan: Any) -> dict[str, Any]:
    """The description's `profile`, if the run made one."""
    step = plan.steps.get("profile")
    return dict(profile=read_json(step.folder / PROFILE)) if step and step.is_cached else {}
