"""Loading a config and applying `--cfg-options` to it."""

import ast
import copy
import json
import os
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.logging import MMLogger
from mmengine.utils import import_modules_from_strings

from curvtool.errors import InputError, suggestion
from curvtool.pipeline.entries import is_reference, needed, refuse_unread_entries
from curvtool.utils.files import PathLike

PACKAGED = Path(str(files("curvtool.configs")))
BASES = PACKAGED / "_base_"


def find_config(name: PathLike) -> Path:
    """A file, or a packaged config such as `drive/yolo_fast`."""
    packaged = Path(name).as_posix().removeprefix("configs/").removesuffix(".py")
    for path in (Path(name), PACKAGED / f"{packaged}.py"):
        if path.is_file():
            return path
    near = suggestion(packaged, packaged_configs())
    raise InputError(f"{name}: is neither a file nor a packaged config{near}")


def packaged_configs() -> list[str]:
    """Those that train a model. `tables/` lists runs for `curvtool table`."""
    paths = (path for path in PACKAGED.glob("[!_]*/*.py") if path.parent.name != "tables")
    return sorted(path.relative_to(PACKAGED).with_suffix("").as_posix() for path in paths)


def load_config(name: PathLike, overrides: Mapping[str, Any] | None = None) -> dict:
    path = find_config(name)
    os.environ["CURVTOOL_CONFIGS"] = PACKAGED.as_posix()  # For users' `_base_` lists.
    # Without a logger of ours, MMEngine chatters until a Runner starts.
    if not MMLogger.check_instance_created("curvtool"):
        MMLogger.get_instance("curvtool", log_level="WARNING")
    try:
        loaded = Config.fromfile(path, lazy_import=False)
        config = loaded.to_dict()
    except Exception as error:  # A config is a program, and can raise anything.
        raise InputError(f"{path}: {error.__cause__ or error}") from error
    # MMEngine drops the modules and functions that a config imports, but keeps the classes.
    config = {k: _plain(v, f"{path}: {k}") for k, v in config.items() if not isinstance(v, type)}
    is_run = "segmenter" in config and not path.resolve().is_relative_to(BASES.resolve())
    read = needed(config) if is_run else set()  # An override may drop what the file rightly has.
    written = list(config)  # `Plan.refuse_unread` sees to the overrides.
    _take_seed(config, path, overridden=False)
    # Types first, since a new type drops the old one's arguments but not the new one's.
    for key, value in sorted(
        (overrides or {}).items(),
        key=lambda item: (item[0].count("."), not item[0].endswith(".type")),
    ):
        override(config, key, _plain(value, key))
    if any(key.startswith("custom_imports") for key in overrides or {}):
        try:
            import_modules_from_strings(**config["custom_imports"])
        except ImportError as error:
            raise InputError(f"custom_imports: {error}; is its folder on PYTHONPATH?") from error
    _take_seed(config, "--cfg-options", overridden="seed" not in (overrides or {}))
    if is_run:
        in_files = {name: config[name] for name in written}
        refuse_unread_entries(path, loaded.text, in_files, read | needed(config), BASES)
    return config


def _take_seed(config: dict, where: PathLike, overridden: bool) -> None:
    """Move MMEngine's `randomness.seed` to `seed`. Unless `overridden`, the two must agree."""
    if "segmenter" not in config:
        return
    usual, given = dict(seed=None, deterministic=False), config.get("randomness") or {}
    if not isinstance(given, dict) or given.keys() - usual.keys():
        raise InputError(f"{where}: randomness={given!r}: takes only seed and deterministic")
    if (seed := given.get("seed")) is not None:
        if not overridden and config.get("seed", 0) not in (0, seed):
            raise InputError(f"{where}: seed and randomness.seed differ; give one")
        config["seed"] = seed
    config["randomness"] = usual | given | dict(seed=None)


def _plain(value: Any, where: str) -> Any:
    """With paths as text and NumPy's numbers as Python's, since a config is saved as JSON."""

    def convert(item: Any) -> Any:
        if not (hasattr(item, "tolist") or isinstance(item, os.PathLike)):
            raise InputError(f"{where}: holds {item!r}; use numbers, text, lists and dicts")
        return item.tolist() if hasattr(item, "tolist") else os.fspath(item)

    return json.loads(json.dumps(value, default=convert))


def override(config: dict, key: str, value: Any) -> None:
    parent: Any = config
    *path, last = (int(part) if part.isdigit() else part for part in key.split("."))
    for part in path:
        try:
            while is_reference(parent[part]):
                parent[part] = copy.deepcopy(config[parent[part][1:]])
        except (KeyError, IndexError, TypeError):
            near = suggestion(str(part), parent) if isinstance(parent, dict) else ""
            raise InputError(
                f"--cfg-options {key}: the config has no {part!r} there{near}"
            ) from None
        parent = parent[part]
    is_item = isinstance(parent, list) and isinstance(last, int) and last < len(parent)
    if not (is_item or isinstance(parent, dict)):
        raise InputError(f"--cfg-options {key}: {last!r} cannot be set inside {parent!r}")
    # The plan checks the keys of a typed dict, of a loader, of hooks and of the top level.
    is_checked_later = (
        is_item
        or not path
        or "type" in parent
        or str(path[-1]).endswith(("dataloader", "val_evaluator", "default_hooks"))
    )
    if not is_checked_later and last not in parent:
        raise InputError(
            f"--cfg-options {key}: the config has no {last!r} there{suggestion(str(last), parent)}"
        )
    if last == "type" and parent.get("type") != value:
        parent.clear()
    parent[last] = value


def parse_value(text: str) -> Any:
    """A Python literal in which bare words are text. So are `21_01` and `007`: image names."""
    text = text.strip()
    if text.lower() in ("true", "false", "none"):
        return ast.literal_eval(text.capitalize())
    if text.startswith("dict(") and text.endswith(")"):
        return dict(parse_option(item) for item in _split(text[5:-1]))
    if text[:1] + text[-1:] in ("[]", "()"):
        return [parse_value(item) for item in _split(text[1:-1])]
    if re.fullmatch(r"-?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?", text):
        return ast.literal_eval(text)
    if len(items := _split(text)) > 1:
        return [parse_value(item) for item in items]
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "'\"" else text


def parse_option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--cfg-options {text}: expected KEY=VALUE")
    return key.strip(), parse_value(value)


def _split(text: str) -> list[str]:
    """At the commas outside brackets and quotes."""
    items, depth = [""], 0
    for token in re.findall(r"'[^']*'|\"[^\"]*\"|.", text):
        depth += (token in ("[", "(")) - (token in ("]", ")"))
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [item for item in items if item.strip()]
