"""A config that extends a base."""

import jsonschema
import pytest
from ruamel.yaml import YAML

import repot
from repot.config import load_config, validate_config
from repot.config.extends import MAX_BASES, read_merged
from repot.config.nebari_export import for_nebari
from repot.config.yaml_edit import with_value

BASE = """\
project_name: demo
nebari_version: 2025.10.1
provider: aws
amazon_web_services:
  region: us-west-2
  kubernetes_version: 1.30
  tags: {team: geo, cost: "7"}
helm_extensions:
  - {name: a, repository: https://example.com, chart: a, version: 1.0.0}
  - {name: b, repository: https://example.com, chart: b, version: 1.0.0}
"""


@pytest.fixture
def write(tmp_path):
    def write(own, base=BASE):
        (tmp_path / "shared").mkdir(exist_ok=True)
        (tmp_path / "shared/base.yaml").write_text(base)
        (tmp_path / "prod.yaml").write_text(f"extends: shared/base.yaml\n{own}")
        return tmp_path / "prod.yaml"

    return write


def places(path):
    return [(it.file, it.line, it.key) for it in validate_config(path, environ={}).errors]


@pytest.mark.parametrize(
    ("own", "tags"),
    [
        ("amazon_web_services: {tags: {site: prod}}", {"team": "geo", "cost": "7", "site": "prod"}),
        ("amazon_web_services: {tags: {cost: null}}", {"team": "geo"}),
        ("amazon_web_services:\n  # region: eu-west-1\n", {"team": "geo", "cost": "7"}),
        (
            "x-mine: &mine {team: ice}\namazon_web_services: {tags: *mine}",
            {"team": "ice", "cost": "7"},
        ),
    ],
    ids=["added", "removed", "commented out", "anchor"],
)
def test_blocks_merge_key_by_key(write, own, tags):
    settings = load_config(write(own), environ={}).amazon_web_services

    assert (settings.tags, settings.kubernetes_version) == (tags, "1.30")


@pytest.mark.parametrize(
    ("own", "charts"),
    [
        ("[]", []),
        ("{0: null}", [("b", "1.0.0")]),
        ("{0: null, 1: {version: 2.0.0}}", [("b", "2.0.0")]),
        (
            "{2: {name: c, repository: https://example.com, chart: c, version: 3.0.0}}",
            [("a", "1.0.0"), ("b", "1.0.0"), ("c", "3.0.0")],
        ),
    ],
)
def test_list_is_replaced_whole_or_edited_by_position(write, own, charts):
    config = load_config(write(f"helm_extensions: {own}"), environ={})

    assert [(each.name, each.version) for each in config.helm_extensions] == charts


def test_patch_that_the_base_lacks_keeps_its_nulls_and_positions(write):
    patch = "patches: {services: {Release/jupyterhub: {values: {%s}}}}\n"

    merged = read_merged(write(patch % "cull: null, list: {3: x}", BASE + patch % "a: b")).data

    values = merged["patches"]["services"]["Release/jupyterhub"]["values"]
    assert values == {"a": "b", "cull": None, "list": {"3": "x"}}


def test_each_error_names_its_own_file_and_line(write):
    path = write("helm_extensions: {0: null}\ndomian: a\n", BASE.replace("chart: b", "chrat: b"))

    assert (None, 3, "domian") in places(path)
    assert ("shared/base.yaml", 10, "helm_extensions.0.chrat") in places(path)
    with pytest.raises(repot.ConfigError, match=r"shared/base\.yaml: line 10: helm_extensions"):
        load_config(path, environ={})


@pytest.mark.parametrize(
    ("own", "base", "place"),
    [
        ("", "a: [\n", ("shared/base.yaml", 2, "")),
        ("", "a: b\nextends: ../prod.yaml\n", ("shared/base.yaml", 2, "extends")),
        ("", "extends: missing.yaml\n", ("shared/base.yaml", 1, "extends")),
        ("", "extends: [a.yaml, b.yaml]\n", ("shared/base.yaml", 1, "extends")),
        ("", "extends: .\n", ("shared/base.yaml", 1, "extends")),
        ("helm_extensions: {5: {name: c}}", BASE, (None, 2, "helm_extensions.5")),
        ("helm_extensions: {a: {name: c}}", BASE, (None, 2, "helm_extensions.a")),
    ],
    ids=["syntax", "cycle", "missing", "two", "folder", "past the end", "no position"],
)
def test_base_that_cannot_be_merged_is_named(write, own, base, place):
    assert places(write(own, base)) == [place]


def test_chain_of_bases_has_a_limit(tmp_path):
    for number in range(MAX_BASES + 1):
        (tmp_path / f"{number}.yaml").write_text(f"extends: {number + 1}.yaml\n")
    (tmp_path / f"{MAX_BASES + 1}.yaml").write_text(BASE)

    assert places(tmp_path / "1.yaml") == []
    assert places(tmp_path / "0.yaml") == [(f"{MAX_BASES}.yaml", 1, "extends")]


def test_upgrade_overrides_the_bases_value_in_the_configs_own_text(write):
    path = write("# Production.\n")

    text = with_value(path.read_text(), ("helm_extensions", 1, "version"), "2.0.0", path)

    path.write_text(text)
    assert "# Production." in text
    assert [it.version for it in load_config(path, environ={}).helm_extensions] == [
        "1.0.0",
        "2.0.0",
    ]


def test_nebari_gets_one_file_with_every_value_spelled_as_it_was(write):
    path = write("x-no: &no no\nmanaged_by: repot\nnamespace: *no\n")

    text = for_nebari(path)

    assert "kubernetes_version: 1.30\n" in text
    settings = YAML(typ="safe").load(text)
    assert not {"extends", "x-no", "managed_by"} & settings.keys()
    assert (settings["namespace"], settings["amazon_web_services"]["tags"]["cost"]) == ("no", "7")


def test_schema_takes_a_file_that_leaves_the_required_keys_to_its_base():
    validator = jsonschema.Draft202012Validator(repot.schema())

    assert validator.is_valid({"extends": "base.yaml", "x-anchors": [1]})
    assert not validator.is_valid({"namespace": "prod"})


@pytest.mark.parametrize("command", [["validate"], ["secret", "list"]])
def test_second_config_on_the_command_line_is_an_error(run, command):
    status, _, said = run(*command, "-c", "base.yaml", "--config=prod.yaml")

    assert (status, "Give --config once" in said) == (1, True)
