#!/usr/bin/env python
"""Write docs/reference.md from the docstrings of the public functions."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
#: As a user imports them, in the order of the page.
PUBLIC = (
    "curvtool.fit",
    "curvtool.first_mask",
    "curvtool.load",
    "curvtool.inference.predictor.Predictor.predict",
    "curvtool.inference.predictor.Predictor.probability",
    "curvtool.inference.predictor.Predictor.segment",
    "curvtool.inference.predictor.Predictor.save",
    "curvtool.morphometry.measure.measure_mask",
    "curvtool.apis.evaluate.evaluate",
    "curvtool.skeletons.read.read_skeleton",
    "curvtool.odos",
    "curvtool.train",
    "curvtool.test",
    "curvtool.table",
    "curvtool.InputError",
)
INTRODUCTION = """\
# Python reference

`tools/make_reference.py` writes this page from the docstrings. The tests run its examples after
`import curvtool`, in a folder that holds `image.png`, `trace.png`, `mask.png` and `model`.
"""


def signature(function: Any) -> str:
    """Without `self` and the annotations."""
    parameters = inspect.signature(function).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return str(inspect.Signature(plain))


def markdown(docstring: str) -> str:
    """Examples become code, and the entries under `Args:` a list."""
    paragraphs = []
    for text in docstring.split("\n\n"):
        if text.startswith(">>>"):
            text = f"```pycon\n{text}\n```"
        elif text.startswith("Args:\n"):
            text = re.sub(r"(?m)^    (\S[^:]*):", r"- `\1`:", text.removeprefix("Args:\n"))
            text = re.sub(r"(?m)^ +", "  ", text)
        paragraphs.append(text)
    return "\n\n".join(paragraphs)


def entry(name: str) -> str:
    member = resolve_name(name)
    title = member.__qualname__ if "." in member.__qualname__ else name
    call = "" if inspect.isclass(member) else signature(member)
    return f"## `{title}{call}`\n\n{markdown(inspect.getdoc(member) or '')}".rstrip() + "\n"


def page() -> str:
    return "\n".join([INTRODUCTION, *map(entry, PUBLIC)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
