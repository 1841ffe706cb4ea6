"""Which top-level entries of a config a run reads, so that a file's others can be refused."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from curvtool.errors import InputError, suggestion
from curvtool.pipeline.components import look_up
from curvtool.registry import STAGES

#: What a run reads without a reference, beside the stages that `targets` lists.
ROOTS = (
    *("targets", "segmenter", "test_dataloader", "test_evaluator"),
    *("seed", "randomness", "custom_imports", "work_dir"),
)
# A file that names a data set may describe it for every method.
DATA_FACTS = ("polarity", "traced", "paper_crop", "paper_curve", "synthetic_count", "hole_radius")
ADVICE = dict(
    width_scale="; did you mean label_width?",
    load_from="; init_from is set, and takes its place",
    resume="; a run resumes by itself, unless --no-resume",
    val_cfg="; a val_dataloader is all that validation needs",
    test_cfg="; a test_dataloader is all that testing needs",
    launcher="; give --launcher on the command line",
)


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(r"@\w+(\.\w+)?", value) is not None


def referred_to(value: Any) -> Iterator[str]:
    """The entries that a value names, or that the classes in it do."""
    if is_reference(value):
        yield value[1:].partition(".")[0]
    elif isinstance(value, dict):
        found = look_up(str(value["type"])) if "type" in value else None
        own = getattr(found[1], "references", {}) if found else {}
        yield from referred_to(list((own | value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from referred_to(item)


def needed(config: dict, more: Iterable[str] = ()) -> set[str]:
    """The entries that training and testing reach. It reads no data."""
    targets = config.get("targets")
    found, pending = set(), {*ROOTS, *more, *(targets if isinstance(targets, list) else ())}
    while pending:
        found.add(name := pending.pop())
        pending |= set(referred_to(config.get(name))) - found
    return found


def unread_text(name: str, known: Iterable[str]) -> str:
    return f"nothing in this run reads {name!r}{ADVICE.get(name) or suggestion(name, known)}"


def refuse_unread_entries(path: Path, text: str, config: dict, read: set[str], bases: Path) -> None:
    """Each entry of the file `path` must be `read`, or be a variable that the file itself uses.

    A base serves several runs, so its entries need only be of use to some: stages, and whatever
    it or one of the packaged `bases` refers to. `text` is MMEngine's, of all the files.
    """
    own, helpers = set[str](), set[str]()
    for file, source in _files(text):
        assigned, used, inherited = _names(source)
        helpers |= assigned & used | inherited
        if file == path.resolve():
            own = assigned - used - set(DATA_FACTS if "data" in assigned else ())
    shared = {"polarity", *helpers, *referred_to(list(config.values()))}
    for base in bases.rglob("*.py"):
        shared.update(re.findall(r'"@(\w+)', base.read_text(encoding="utf-8")))
    for name, value in config.items():
        is_stage = isinstance(value, dict) and STAGES.get(str(value.get("type")))
        is_meant = name in own or (name in ADVICE and value is not None and name not in helpers)
        is_spare = not is_meant and (name in shared or is_stage)
        if not (name in read or is_spare or name.startswith("_")):
            where = path if name in own or path.suffix != ".py" else f"a base of {path}"
            raise InputError(f"{where}: {unread_text(name, read & config.keys())}")


def _files(text: str) -> Iterator[tuple[Path, str]]:
    """MMEngine puts each file's absolute path on a line before its content."""
    _, *parts = re.split(
        r"^((?:/|\\\\|[A-Za-z]:\\).*\.(?:py|json|ya?ml))\n", text, flags=re.MULTILINE
    )
    for name, source in zip(parts[::2], parts[1::2], strict=True):
        if name.endswith(".py"):
            yield Path(name).resolve(), source


def _names(source: str) -> tuple[set[str], set[str], set[str]]:
    """Those that a file assigns, those that it uses, and those that it takes from `_base_`."""
    assigned, used, inherited = set[str](), set[str](), set[str]()
    for node in ast.walk(ast.parse(re.sub(r"\{\{\s*\$.*?\}\}", "None", source))):
        match node:
            case ast.Name(id=name, ctx=context):
                (used if isinstance(context, ast.Load) else assigned).add(name)
            case ast.alias(name=name, asname=other):
                assigned.add(other or name)
                used.add(other or name)
            case ast.Attribute(value=ast.Name(id="_base_"), attr=name):
                inherited.add(name)
    return assigned, used, inherited
