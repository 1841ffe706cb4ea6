"""A hash of the code that a component runs, for the keys of the stages that use it.

It covers the component's class and, in turn, each top-level definition that it names, in its own
module or through an import. So editing one function rebuilds only the stages that can reach it.
Comments, docstrings and layout do not count, and neither do installed libraries.
"""

import ast
import hashlib
import inspect
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import cache, partial
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from curvtool.pipeline.components import REGISTRIES

#: A module, and a name in it. `ALL` is its every name, and `LOOSE` its other statements.
Place = tuple[str, str]
ALL, LOOSE = "*", ""
LIBRARIES = ("torch", "mmengine", "mmcv")
# Nearly everything reaches these, and they shape no result.
PLUMBING = tuple(
    f"curvtool.{name}"
    for name in ("utils.cache", "utils.console", "utils.files", "utils.heap", "errors", "registry")
)

_parsing = threading.Lock()  # Python 3.11's parser fails when two threads use it at once.


class _Statement(NamedTuple):
    text: str
    uses: list[Place]
    #: The components that it builds by name, as in `dict(type="Standardize")`.
    types: list[str]


@cache  # A file that is edited after its class was first used is not what this process runs.
def fingerprint(component: Any) -> str:
    package = component.__module__.partition(".")[0]
    if package in LIBRARIES:
        return ""
    file_of = cache(partial(_file, own_package=package))
    modules: dict[str, dict[str, list[ast.stmt]]] = {}
    texts, seen, pending = set(), set(), [_place_of(component)]
    if file_of(component.__module__) is None:  # Defined in a notebook or at a prompt.
        texts.add(repr(_compiled(component)))
        pending += [_place_of(base) for base in getattr(component, "__mro__", ())]
    while pending:
        module, name = place = pending.pop()
        if place in seen or module in PLUMBING:
            continue
        seen.add(place)
        path = file_of(module)
        if name not in (ALL, LOOSE) and (path is None or path.stem == "__init__"):
            pending.append((f"{module}.{name}", ALL))  # `from package import module`
        if path is None:
            continue
        if module not in modules:
            modules[module] = _definitions(path.read_bytes())
        pending += [(module, other) for other in (modules[module] if name == ALL else [LOOSE])]
        parent = module if path.stem == "__init__" else module.rpartition(".")[0]
        for node in modules[module].get(name, ()):
            statement = _read(node, module, parent)
            texts.add(statement.text)
            pending += [*statement.uses, *map(_place_of, _registered(statement.types))]
    return hashlib.sha256(ascii(sorted(texts)).encode()).hexdigest()


def _place_of(component: Any) -> Place:
    return component.__module__, component.__qualname__.partition(".")[0]


def _registered(names: list[str]) -> Iterator[Any]:
    for name in names:
        for registry in REGISTRIES:
            registry.import_from_location()
            if name in registry.module_dict:
                yield registry.module_dict[name]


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


@cache
def _definitions(source: bytes) -> dict[str, list[ast.stmt]]:
    """The top-level statements that bind each name. An import becomes one statement a name."""
    found: dict[str, list[ast.stmt]] = defaultdict(list)
    with _parsing:
        statements = ast.parse(source).body
    for node in statements:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name].append(node)
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                found[name].append(node)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    name = alias.asname or alias.name.partition(".")[0]
                    single = copy(node)
                    single.names = [alias]
                    found[LOOSE if name == ALL else name].append(single)
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                pass  # A script's own work.
            case _:
                found[LOOSE].append(node)
    return dict(found)


@cache
def _read(statement: ast.stmt, module: str, parent: str) -> _Statement:
    uses, types = [], []
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name):
                uses.append((module, name))
            case ast.Import(names=aliases):
                uses += [(alias.name, ALL) for alias in aliases]
            case ast.ImportFrom(names=aliases, level=level):
                source = "." * level + (node.module or "")
                uses += [(resolve_name(source, parent), alias.name) for alias in aliases]
            case ast.keyword(arg="type", value=ast.Constant(value=str(name))):
                types.append(name)
            case ast.FunctionDef() | ast.ClassDef() if ast.get_docstring(node) is not None:
                del node.body[0]
    return _Statement(ast.dump(statement), list(dict.fromkeys(uses)), types)


def _compiled(item: Any) -> Any:
    """What a class without a source file runs, in a form that is the same in every process."""
    if inspect.isclass(item):
        return [(name, _compiled(value)) for name, value in vars(item).items()]
    if isinstance(item, CodeType):
        return item.co_code, item.co_names, [_compiled(value) for value in item.co_consts]
    code = getattr(getattr(item, "__func__", item), "__code__", None)
    return _compiled(code) if code else item if isinstance(item, int | float | str) else None
