import pkgutil
import re

import pytest
from support.workflow import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_names_exist(page):
    text = page.read_text(encoding="utf-8")
    names = re.findall(r"`(vidence(?:\.\w+)+)", text)
    for module, imported in re.findall(r"^from (vidence[\w.]*) import ([\w, ]+)$", text, re.MULTILINE):
        names += [f"{module}.{name}" for name in imported.split(", ")]
    assert [name for name in names if pkgutil.resolve_name(name) is None] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_first_python_example_learns_its_event(capsys):
    code, *_ = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(code, {})
    printed = capsys.readouterr().out.splitlines()
    assert float(printed[0]) > 0.95
    assert printed[-1] == "(100, 2)"
