import gzip
import json

import pytest

from repot.errors import RepotError
from repot.tfstate.resources import parse_state, survey_state
from tests.migrate.states import PASSWORD, block, state
from tests.recorded import files


def parse(content):
    return parse_state("07-kubernetes-services", "old.tfstate", content)


def refusal(content):
    with pytest.raises(RepotError) as caught:
        parse(content)
    message = str(caught.value)
    assert message.startswith("old.tfstate ")
    assert PASSWORD not in message
    return message


def test_addresses_are_as_opentofu_prints_them():
    parsed = parse(
        state(
            block("main", {"index_key": 2}, module="module.a[0].module.b"),
            block("token", {"index_key": "dask-gateway"}, module="module.store"),
            block("main", mode="data"),
        )
    )

    assert [(each.full_address, each.index, each.managed) for each in parsed.resources] == [
        ("module.a[0].module.b.random_password.main[2]", 2, True),
        ('module.store.random_password.token["dask-gateway"]', None, True),
        ("data.random_password.main", None, False),
    ]
    assert [each.address for each in parsed.resources] == [
        "a.b.random_password.main",
        "store.random_password.token.dask-gateway",
        "random_password.main",
    ]
    assert {each.stage for each in parsed.resources} == {"07-kubernetes-services"}
    assert parsed.outputs == {"password": PASSWORD}
    assert PASSWORD not in repr(parsed)


def test_file_system_keeps_its_address_when_its_module_gains_an_index():
    found = [
        (each.full_address, each.address)
        for name in ("aws-2024.7.1-defaults", "aws-2026.3.1rc2-defaults")
        for each in parse(files(name)["02-infrastructure.tfstate"]).resources
        if each.type == "aws_efs_file_system"
    ]

    assert found == [
        ("module.efs.aws_efs_file_system.main", "efs.aws_efs_file_system.main"),
        ("module.efs[0].aws_efs_file_system.main", "efs.aws_efs_file_system.main"),
    ]


def test_revision_follows_the_serial_and_the_lineage():
    versions = state(), state(serial=8), state(lineage="cf68dd9e")

    assert len({parse(each).revision for each in versions}) == 3


@pytest.mark.parametrize(
    "saved",
    [
        state().decode().encode("utf-8-sig"),
        state().decode().replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(state()),
        state().replace(b"terraform.example", b"opentofu.example"),
    ],
    ids=["bom", "powershell", "gzip", "opentofu"],
)
def test_way_of_saving_changes_nothing(saved):
    assert parse(saved) == parse(state())


def test_state_cut_at_any_byte_is_called_truncated():
    whole = state(block("main", {"index_key": "a}b"}), check_results=None)

    assert [end for end in range(1, len(whole)) if "truncated" not in refusal(whole[:end])] == []


BAD = {
    "is empty": b" \r\n",
    "not valid JSON at line 1": f"Error: {PASSWORD}".encode(),
    "not valid JSON at line 2": state().replace(b"\n", b"\n<<<<<<< HEAD\n", 1),
    "not JSON text": b"\x00GITCRYPT\x00\xff\xfe\xfa",
    "gzip that is truncated": gzip.compress(state())[:-20],
    "too deep": b"[" * 100_000,
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n",
    "encrypted by OpenTofu": b'{"serial": 1, "encrypted_data": "e30=", "encryption_version": "v0"}',
    "encrypted by SOPS": state(sops={}),
    "tofu show -json": b'{"format_version": "1.0", "values": {"root_module": {}}}',
    "where a state is kept": b'{"version": 3, "backend": {"type": "s3"}}',
    "too old": b'{"version": 3, "modules": []}',
    "too new": state(version=5),
    "no format `version`": b"[]",
    "`serial` is not as": state(serial=PASSWORD),
    "`resources.0.mode` is not as": state(block(mode=PASSWORD)),
    "`resources.0.instances.0.index_key` is not as": state(block("a", {"index_key": [PASSWORD]})),
    "`resources.0.instances.0.attributes` is missing": state().replace(b"attributes", b"other"),
    "`outputs.password.value` is missing": state(outputs={"password": {}}),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_file_is_refused_with_its_cause(cause):
    assert cause in refusal(BAD[cause])


def test_every_tainted_and_deposed_entry_is_listed_with_the_remedy():
    message = refusal(
        state(
            block("one", {"status": "tainted"}),
            block("two", {"index_key": 0}, {"index_key": 0, "deposed": "00a1"}),
            block("three", {"status": "tainted"}, module="module.hub"),
        )
    )

    assert message.splitlines()[1:4] == [
        "  random_password.one is tainted",
        "  random_password.two[0] is deposed",
        "  module.hub.random_password.three is tainted",
    ]
    assert "tofu untaint" in message
    assert "nebari deploy" in message


def test_duplicate_addresses_are_listed():
    message = refusal(state(block("twice"), block("once"), block("twice")))

    assert "duplicate" in message
    assert message.splitlines()[1:] == ["  random_password.twice"]


def test_survey_keeps_tainted_resources():
    surveyed = survey_state("mlflow", "mlflow.tfstate", state(block("a", {"status": "tainted"})))

    assert [each.full_address for each in surveyed.resources] == ["random_password.a"]


def test_survey_of_unreadable_state_still_notices_a_write():
    one, other = (
        survey_state("mlflow", "mlflow.tfstate", json.dumps({"encrypted_data": data}).encode())
        for data in ("AA==", "AQ==")
    )

    assert one.resources == []
    assert one.revision != other.revision
