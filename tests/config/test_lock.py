import json

import pytest

from repot.config import load_config
from repot.config.lock import (
    STATE_TYPE,
    Identity,
    Lock,
    Record,
    read_lock,
    with_look_ups,
    write_lock,
)
from repot.errors import RefusedError, RepotError
from repot.model.nebari_quirks import NebariQuirks
from tests import support
from tests.support import EXAMPLES

AWS = load_config(support.example_path("aws"), environ={})
LOCK = Lock(identity=Identity.of(AWS), state_url="s3://state", secrets_provider="passphrase")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lock_reads_the_same_however_git_or_an_editor_saved_it(tmp_path, encoding):
    write_lock(tmp_path / "lab.yaml", LOCK)
    saved = tmp_path / "lab.lock"
    saved.write_text(saved.read_text(), encoding=encoding, newline="\r\n")

    assert read_lock(tmp_path / "lab.yaml") == LOCK


@pytest.mark.parametrize("text", ["", "<<<<<<< HEAD\n{}", "[]", "{}", '{"format": "one"}'])
def test_damaged_lock_is_named_and_never_taken_for_none(tmp_path, text):
    (tmp_path / "lab.lock").write_text(text)

    with pytest.raises(RepotError, match=r"lab\.lock is not a lock file"):
        read_lock(tmp_path / "lab.yaml")


def test_lock_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "lab.lock").write_text(json.dumps(LOCK.model_dump() | {"format": 2}))

    with pytest.raises(RepotError, match="later repot"):
        read_lock(tmp_path / "lab.yaml")


def test_look_up_fills_only_what_the_config_leaves_out():
    block = "amazon_web_services"
    looked_up = {f"{block}.kubernetes_version": "1.30", f"{block}.eks_kms_arn": "found"}

    filled = with_look_ups(AWS, looked_up).amazon_web_services

    assert (filled.kubernetes_version, filled.eks_kms_arn) == ("1.32", "found")


@pytest.mark.parametrize(
    "key", ["amazon_web_services.region", "storage.type", "provider", STATE_TYPE]
)
def test_moving_the_data_elsewhere_is_refused_by_key(key):
    before = LOCK.identity.model_copy(update={"keys": LOCK.identity.keys | {key: "other"}})

    with pytest.raises(RefusedError, match=f"`{key}` was other"):
        before.require_same(AWS)


def test_changed_provider_is_named_and_not_the_region_that_went_with_it():
    as_read = LOCK.identity.model_copy(update={"keys": dict(sorted(LOCK.identity.keys.items()))})

    with pytest.raises(RefusedError, match="`provider` was aws"):
        as_read.require_same(load_config(EXAMPLES / "existing.yaml"))


def test_record_has_the_state_type_only_together_with_a_lock():
    assert STATE_TYPE not in Record(identity=Identity.of(AWS)).identity.keys
    assert Record(identity=Identity.of(AWS), lock=LOCK).identity == LOCK.identity


def test_every_key_that_0_5_0_stored_for_a_quirk_is_still_read():
    stored = {field.alias or name for name, field in NebariQuirks.model_fields.items()}

    assert stored >= {
        *("checksums", "empty_parts", "jupyterlab.digest", "telemetry.digest"),
        *("theme.jupyterhub.defaults", "jupyterlab.default_settings.as_text"),
        *("conda_store.extra_settings.as_text", "storage.shared_filesystem.spelled"),
        *("storage.conda_store.spelled", "tolerations.null_values"),
        *("jupyterhub.no_monitoring_token", "argo_workflows.controller_leftovers"),
        *("monitoring.loki_self_monitoring", "monitoring.keycloak_service", "ceph.disk_size"),
        *("ceph.storage_class_parameters", "tf_extensions.adopted", "certificate.token_in_pod"),
        *("azure.default_pool", "azure.subscription", "azure.without_ip_ranges"),
        *("digital_ocean.inline_group", "kind.node_image", "kind.authority"),
        *("amazon_web_services", "google_cloud_platform"),
    }
