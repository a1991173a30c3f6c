"""Leaving MinIO. It only plans, so it can share any whole deployment, and needs no S3 server."""

import pytest

from tests.live.checkout import summary

pytestmark = [pytest.mark.live, pytest.mark.full]


def test_leaving_minio_is_refused_and_names_the_key(platform):
    block = {"endpoint": "https://127.0.0.1:19443", "access_key_id": "id-of-the-key"}

    with platform.trying({"object_storage": block | {"secret_access_key": "marker-secret"}}):
        refused = platform.json("deploy", "--yes", status=3)

    assert {
        each["label"]: (each["fate"], *each["keys"])
        for each in refused["refusals"]
        if each["fate"] != "redirected"
    } == {
        f"{owner}-minio{part}": ("deleted", "object_storage")
        for owner in ("conda-store", "logs")
        for part in ("", "-password")
    }
    assert {tuple(each["keys"]) for each in refused["refusals"]} == {("object_storage",)}
    assert ("create", "Bucket", "bucket-loki") in summary(refused)
