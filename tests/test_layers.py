import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import curvtool

ROOT = Path(curvtool.__file__).parent
# A package may import only those that come before it, so that no two import each other.
LAYERS = [
    "errors registry utils imaging",
    "curves networks features",
    "losses skeletons evaluation morphometry",
    "inference models strokes",
    "backgrounds synthesis datasets",
    "engine pipeline",
    "apis annotate tables",
    "cli __main__ __init__",
    "baselines",  # Last, so that nothing imports it.
]
LEVEL = {name: level for level, name in enumerate(" ".join(LAYERS).split())}
FILES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imported(source, package):
    """The modules of curvtool that the source names, in any form of import."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in FILES)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = (f"{base}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else base for name in names if base in FILES)


def import_graph():
    packages = {m: m if p.stem == "__init__" else m.rpartition(".")[0] for m, p in FILES.items()}
    return {m: set(imported(path.read_bytes(), packages[m])) for m, path in FILES.items()}


def level(module):
    return LEVEL[[*module.split("."), "__init__"][1]]


@pytest.mark.parametrize(
    "line",
    [
        "import curvtool.cli.main",
        "import curvtool.cli.main as m",
        "from curvtool.cli import main",
        "from ..cli import main",
        "def late():\n    from ..cli.main import build_parser",
    ],
)
def test_each_form_of_import_is_seen(line):
    assert list(imported(line, "curvtool.utils")) == ["curvtool.cli.main"]


def test_imports_point_one_way():
    graph = import_graph()
    assert not [(m, other) for m in graph for other in graph[m] if level(other) > level(m)]


def test_no_modules_import_each_other():
    assert len(list(TopologicalSorter(import_graph()).static_order())) == len(FILES)


def test_the_root_holds_only_what_every_package_needs():
    assert {path.stem for path in ROOT.glob("[!_]*.py")} == {"errors", "registry"}


def test_help_does_not_import_torch():
    code = "import sys, curvtool.cli.main as m; m.build_parser(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
