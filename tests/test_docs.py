"""The manual agrees with the product."""

import re

import pytest

import repot
from repot.commands.render import replay_offline
from repot.engine.stack_files import write_own_project
from tests.support import ROOT
from tools import references

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@pytest.mark.parametrize(("name", "text"), references.pages().items(), ids=references.pages())
def test_reference_is_what_make_references_writes(name, text):
    assert (references.FOLDER / name).read_text(encoding="utf-8") == text


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@every_page
def test_commands_and_their_flags_exist(page):
    known = {
        name: {f for it in each.params for f in it.opts} for name, each in references.commands()
    }
    text = page.read_text()
    scripts = re.sub("#.*", "", "".join(re.findall(r"(?s)```sh\n(.*?)```", text)))
    lines = [
        *re.findall(r"`(repot [a-z][^`]*)`", text),
        *re.findall(r"\brepot [a-z][^|)\n]*", scripts),
    ]

    for line in map(str.split, lines):
        name = next((it for it in (" ".join(line[:3]), " ".join(line[:2])) if it in known), None)
        assert name, line
        assert {word for word in line if word.startswith("-")} <= known[name], line


def test_api_page_names_all_that_is_exported():
    named = set(re.findall(r"`(\w+)", (ROOT / "docs/api.md").read_text()))

    assert set(repot.__all__) - named == set()


def test_own_resources_in_the_manual_are_declared_with_the_providers_and_tags(write_config):
    config = write_config("aws")
    write_own_project(config, "file://state")
    (program,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/pulumi.md").read_text())
    (config.with_suffix(".pulumi") / "__main__.py").write_text(program)

    own = {each.type: each for each in replay_offline(config)["storage"] if each.name == "results"}

    assert len(own) == 3
    assert all("::aws::" in each.provider for each in own.values())
    bucket = own["aws:s3/bucket:Bucket"]
    assert (bucket.protect, bucket.plain["tags"]["Project"]) == (True, "demo")
