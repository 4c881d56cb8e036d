"""The manual agrees with the product."""

import re

import pytest
from support import ROOT

from inspector.core.questions import registry

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


@pytest.mark.parametrize("command", registry.COMMANDS)
def test_every_option_is_in_the_manual(command):
    manual = "".join(page.read_text("utf-8") for page in PAGES[2:])
    options = [f"--{name.replace('_', '-')}" for name in registry.question(command).options]
    assert [word for word in (f"`{command}", *options) if word not in manual] == []
