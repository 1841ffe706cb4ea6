import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    assert not list(broken_links(page))


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    links = ["a.md#the-fit-step", "#the-fit-step", "https://example.org", "b.md", "a.md#comment"]
    page.write_text("# The `fit` step\n```\n# comment\n```\n" + "".join(f"[x]({x})" for x in links))
    assert list(broken_links(page)) == ["b.md", "a.md#comment"]
