"""The manual pages are those of today's commands, and the manual's links lead somewhere."""

import re
import runpy

import pytest

from cnw import cli, paths, subcommands

DOCUMENTS = [paths.SOURCE / "README.md", *sorted((paths.SOURCE / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def pages():
    return runpy.run_path(str(paths.SOURCE / "scripts" / "manual_pages.py"))["pages"]()


def test_the_pages_are_up_to_date_and_installed(pages):
    for name, page in pages.items():
        installed = paths.PREFIX / "share" / "man" / "man1" / name
        assert installed.read_text() == page, "run make manual"


def test_they_have_every_command_and_option(pages):
    commands = [name for name, command in subcommands.COMMANDS.items() if command.summary]
    assert set(re.findall(r"^\.SS cnw (\S+)", pages["cnw.1"], re.MULTILINE)) == {
        *("cc", "c++", "fc", *commands, *cli.MODULES)
    }
    table = (paths.SOURCE / "os" / "yod" / "option_table.c").read_text()
    options = re.findall(r'^    \{"(\w+)", set_', table, re.MULTILINE)
    assert len(options) > 30
    assert all(f".B \\-{option}" in pages["yod.1"] for option in options)


def anchors(document):
    headings = re.findall(r"^#+ (.*)", document.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for document in DOCUMENTS:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", document.read_text()):
            target = document.parent / path if path else document
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{document.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme, *others = DOCUMENTS
    assert [each.name for each in others if f"docs/{each.name}" not in readme.read_text()] == []
