import doctest
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pytest
from skimage.morphology import skeletonize

import curvtool
from curvtool.imaging.images import write_image
from tests.toy import drawn
from tools.make_reference import PAGE, PUBLIC, markdown, page

WITH_EXAMPLES = [name for name in PUBLIC if ">>>" in (resolve_name(name).__doc__ or "")]


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run tools/make_reference.py"


def test_it_covers_all_that_the_package_exports():
    assert {f"curvtool.{name}" for name in curvtool.__all__} <= set(PUBLIC)
    assert WITH_EXAMPLES


def test_arguments_become_a_list_and_examples_code():
    docstring = "Adds.\n\nArgs:\n    a: One,\n        or: two.\n    b: Three.\n\n>>> 1 + 1\n2"
    expected = "Adds.\n\n- `a`: One,\n  or: two.\n- `b`: Three.\n\n```pycon\n>>> 1 + 1\n2\n```"
    assert markdown(docstring) == expected


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_an_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    image, mask = drawn()
    for file, pixels in dict(image=image, trace=skeletonize(mask), mask=mask).items():
        write_image(tmp_path / f"{file}.png", pixels)
    shutil.copytree(Path(__file__).parent / "inference" / "format_1", tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    globs = dict(curvtool=curvtool)
    [example] = doctest.DocTestFinder(recurse=False).find(resolve_name(name), name, globs=globs)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert result.attempted and not result.failed
