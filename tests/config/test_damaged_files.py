"""A file that is damaged or past a limit gets a message, quickly, and never a traceback."""

import gzip
import json
import os

import pytest

import repot
from repot.commands.import_.nebari_states import find_states
from repot.config import limits, load_config, validate_config
from repot.config.lock import Identity, Lock, read_lock
from repot.errors import RepotError
from repot.migrate.releases import values_of
from repot.tfstate.envelope import read_json
from tests.migrate.states import block, read_states, state

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
SIZES = {"cpu_limit": 1, "cpu_guarantee": 1, "mem_limit": "1G", "mem_guarantee": "1024M"}


def test_gzip_is_not_unpacked_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STATE_BYTES", limits.MIB)

    with pytest.raises(RepotError, match="once unpacked, is larger than 1 MiB"):
        read_json("A state", gzip.compress(b" " * (limits.MIB + 1)))


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (os.mkfifo, "not a regular file"),
        (lambda path: (path.touch(), os.truncate(path, 2**32)), "larger than 128 MiB"),
    ],
)
def test_state_that_is_a_pipe_or_is_huge_is_refused_unread(write_config, tmp_path, make, said):
    config = write_config()
    (copies := tmp_path / "copies").mkdir()
    make(copies / "x.tfstate")

    with pytest.raises(RepotError, match=said):
        find_states(load_config(config), config, copies)


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ("a: " + "[" * 3000 + "]" * 3000, "levels deep"),
        (BOMB, "100,000"),
        ("a: &a [*a]", "100,000"),
        ("a: [hunter2", "a YAML mapping"),
        ("- a", "a YAML mapping"),
    ],
    ids=["deep", "aliases", "loop", "unclosed", "list"],
)
def test_helm_values_in_a_state_are_read_within_limits(values, said):
    attributes = {"values": [values], "set": None, "set_sensitive": None}
    (release,) = read_states([state(block("hub", {"attributes": attributes}, type="helm_release"))])

    with pytest.raises(RepotError, match=said):
        values_of(release)


def lock_text(config, **changes):
    lock = Lock(identity=Identity.of(load_config(config)), state_url="s3://b", secrets_provider="x")
    return json.dumps(lock.model_dump() | changes)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (lambda config: lock_text(config, identity={"keys": {}, "release": "2025.10"}), "lacks"),
        (lambda _: "[" * 100_000, "nests too deeply"),
        (lambda _: " " * (limits.MIB + 1), "larger than 1 MiB"),
        (lambda _: "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> main\n", "merge conflict"),
        (lambda config: lock_text(config, looked_up={"azure.region": "x"}), "no place"),
    ],
)
def test_damaged_lock_is_named(write_config, text, said):
    config = write_config()
    config.with_suffix(".lock").write_text(text(config))

    with pytest.raises(RepotError, match=said):
        repot.resolved_config(config)


def test_copied_lock_is_named_as_the_cause(write_config):
    config = write_config()
    config.with_suffix(".lock").write_text(lock_text(config))

    with pytest.raises(RepotError, match="if you copied the first one's, delete the copy"):
        read_lock(config).identity.require_same(
            load_config(write_config(changes={"namespace": "other"}))
        )


def test_long_flow_list_is_refused_before_it_is_composed(tmp_path, monkeypatch):
    monkeypatch.delattr("repot.config.document._compose")
    (path := tmp_path / "config.yaml").write_text(f"a: [{'1,' * 500_000}]")

    assert "100,000" in validate_config(path).errors[0].message


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_merge_conflict_is_named_with_its_line(tmp_path, ending):
    lines = [
        "project_name: a",
        "<<<<<<< HEAD",
        "domain: a",
        "=======",
        "domain: b",
        ">>>>>>> x",
        "",
    ]
    (path := tmp_path / "config.yaml").write_bytes(ending.join(lines).encode())

    (problem,) = validate_config(path).errors

    assert (problem.line, "merge conflict" in problem.message) == (2, True)


def test_profiles_that_clash_or_cannot_start_are_named(write_config):
    def profile(name, **sizes):
        return {"display_name": name, "description": "", "kubespawner_override": SIZES | sizes}

    profiles = [
        profile("Big GPU"),
        profile("big-gpu", cpu_guarantee=2),
        profile("大", mem_guarantee="1025M"),
        profile("小", cpu_limit=0),
    ]

    report = validate_config(write_config(changes={"profiles.jupyterlab": profiles}))

    assert {each.key.removeprefix("profiles.jupyterlab.") for each in report.warnings} == {
        "0.display_name",
        "1.display_name",
        "1.kubespawner_override.cpu_guarantee",
        "2.kubespawner_override.mem_guarantee",
    }
