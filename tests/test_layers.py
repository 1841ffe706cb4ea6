import ast
import subprocess
import sys
from pathlib import Path

import curvtool

# A package may import only those that come before it, so that no two import each other.
LAYERS = [
    "errors files heap console cache registry",
    "images geometry filling device",
    "pairing pictures spreadsheet",
    "curves networks features",
    "losses skeletons evaluation morphometry",
    "models",
    "backgrounds synthesis datasets analysis export",
    "engine",
    "pipeline",
    "apis annotate tables",
    "cli __main__ __init__",
    "baselines",  # Last, so that nothing imports it.
]
LEVEL = {name: level for level, name in enumerate(" ".join(LAYERS).split())}


def test_imports_point_one_way():
    root = Path(curvtool.__file__).parent
    upward = []
    for path in root.rglob("*.py"):
        own = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("curvtool"):
                names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                upward += [(path.name, name) for name in names if LEVEL[name] > LEVEL[own]]
    assert not upward


def test_help_does_not_import_torch():
    code = "import sys, curvtool.cli.main as m; m.build_parser(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
