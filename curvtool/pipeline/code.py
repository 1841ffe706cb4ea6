"""A hash of the code that a component runs, for the keys of the stages that use it.

It covers the component's module and, in turn, each module that it imports, all of them whole.
Comments and layout do not count, and neither do installed libraries.
"""

import ast
import hashlib
import inspect
import sys
import threading
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType
from typing import Any

from curvtool.pipeline.components import REGISTRIES

LIBRARIES = ("torch", "mmengine", "mmcv")

_parsing = threading.Lock()  # Python 3.11's parser fails when two threads use it at once.


@cache  # A file that is edited after its class was first used is not what this process runs.
def fingerprint(component: Any) -> str:
    package = component.__module__.partition(".")[0]
    if package in LIBRARIES:
        return ""
    texts, seen, pending = [], set(), {component.__module__}
    if _file(component.__module__, package) is None:  # Defined in a notebook or at a prompt.
        texts.append(repr(_compiled(component)))
        pending |= {base.__module__ for base in getattr(component, "__mro__", ())}
    while pending:
        seen.add(module := pending.pop())
        if path := _file(module, package):
            parent = module if path.stem == "__init__" else module.rpartition(".")[0]
            text, used = _read(path.read_bytes(), parent)
            texts.append(text)
            pending |= used - seen
    return hashlib.sha256(ascii(sorted(texts)).encode()).hexdigest()


@cache
def _read(source: bytes, parent: str) -> tuple[str, set[str]]:
    """A module's digest, and the modules that it may use."""
    with _parsing:
        tree = ast.parse(source)
    used = set()
    for node in ast.walk(tree):
        match node:
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                node.body = []  # A script's own work.
            case ast.Import(names=aliases):
                used |= {alias.name for alias in aliases}
            case ast.ImportFrom(names=aliases, level=level):
                module = resolve_name("." * level + (node.module or ""), parent)
                used |= {module, *(f"{module}.{alias.name}" for alias in aliases)}
            case ast.keyword(arg="type", value=ast.Constant(value=str(name))):
                for registry in REGISTRIES:  # Built by name, as in `dict(type="Standardize")`.
                    registry.import_from_location()
                    if name in registry.module_dict:
                        used.add(registry.module_dict[name].__module__)
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), used


def _file(module: str, own_package: str) -> Path | None:
    """The source of a module of curvtool, of the component's package, or of the user's own."""
    package, *inner = module.split(".")
    if package in LIBRARIES or (package in sys.stdlib_module_names and package != "__main__"):
        return None
    if module in sys.modules:
        paths = [Path(getattr(sys.modules[module], "__file__", None) or "")]
    else:
        # Importing it would run it, and it may need an extra that is not installed.
        found: Any = sys.modules.get(package)
        spec = getattr(found, "__spec__", None) if found else find_spec(package)
        stems = [Path(root, *inner) for root in (spec and spec.submodule_search_locations) or ()]
        paths = [path for s in stems for path in (s.with_suffix(".py"), s / "__init__.py")]
        paths += [Path(spec.origin)] if spec and spec.origin and not inner else []
    for path in paths:
        is_installed = {"site-packages", "dist-packages"} & set(path.parts)
        is_followed = package in ("curvtool", own_package) or not is_installed
        if is_followed and path.suffix == ".py" and path.is_file():
            return path
    return None


def _compiled(item: Any) -> Any:
    """What a class without a source file runs, in a form that is the same in every process."""
    if inspect.isclass(item):
        return [(name, _compiled(value)) for name, value in vars(item).items()]
    if isinstance(item, CodeType):
        return item.co_code, item.co_names, [_compiled(value) for value in item.co_consts]
    code = getattr(getattr(item, "__func__", item), "__code__", None)
    return _compiled(code) if code else item if isinstance(item, int | float | str) else None
