import base64
import gzip
import json
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from kubernetes import client

from repot.clients.kubernetes.helm import read_releases
from repot.errors import RepotError

# Without a time in it, so that a test's ID is the same in every process.
packed = partial(gzip.compress, mtime=0)


def cluster_with(*packed):
    metadata = client.V1ObjectMeta(name="sh.helm.release.v1.store.v1", namespace="dev")
    encoded = [base64.b64encode(base64.b64encode(each)) for each in packed]
    secrets = [client.V1Secret(metadata=metadata, data={"release": each}) for each in encoded]
    return SimpleNamespace(core=Mock(), listed=lambda *_, **__: secrets)


def record(version=1, status="deployed", **more):
    whole = {"name": "store", "version": version, "info": {"status": status}, **more}
    return packed(json.dumps(whole).encode())


def test_latest_revision_is_read():
    cluster = cluster_with(record(9), record(10, "failed", config={"a": "marker"}), record(2))

    release = read_releases(cluster, "dev")["store"]

    assert (release.revision, release.status, release.values) == (10, "failed", {"a": "marker"})
    assert "marker" not in repr(release)


def test_manifest_is_read_as_leniently_as_helm_reads_it():
    text = (
        "---\n# Source: empty.yaml\n---\n"
        "kind: A\nrepeated: 1\nrepeated: 2\nsign: =\nday: 2024-03-01\n"
        "script: |\n  \n    ---\n    more\n"
        "---\nkind: List\nitems: [{kind: B}]\n"
    )

    assert read_releases(cluster_with(record(manifest=text)), "dev")["store"].manifest == [
        {"kind": "A", "repeated": 2, "sign": "=", "day": "2024-03-01", "script": "\n---\nmore\n"},
        {"kind": "B"},
    ]


@pytest.mark.parametrize("packed", [b"marker", record(manifest="a: [marker")])
def test_damaged_record_is_named_and_not_quoted(packed):
    with pytest.raises(RepotError, match="store") as raised:
        list(read_releases(cluster_with(packed), "dev")["store"].manifest)

    assert "marker" not in str(raised.value)
