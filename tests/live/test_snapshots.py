"""The snapshots' script with its own rights, on the real API server. No controller runs."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from kubernetes import client

from repot.components.services.backup.pod import take_snapshots
from repot.model.snapshots import CRON_JOB
from tests.live.workloads import claims, eventually

pytestmark = [pytest.mark.live, pytest.mark.full]

GROUP = "snapshot.storage.k8s.io"
SNAPSHOTS = (GROUP, "v1", "dev", "volumesnapshots")
KINDS = {
    "VolumeSnapshot": ("volumesnapshots", "Namespaced"),
    "VolumeSnapshotClass": ("volumesnapshotclasses", "Cluster"),
}


@pytest.fixture
def objects(cluster):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for kind, (plural, scope) in KINDS.items():
        marks = {"api-approved.kubernetes.io": "unapproved, for a test"}
        version = {"name": "v1", "served": True, "storage": True, "schema": schema}
        names = {"kind": kind, "plural": plural}
        client.ApiextensionsV1Api(cluster).create_custom_resource_definition(
            {
                "metadata": {"name": f"{plural}.{GROUP}", "annotations": marks},
                "spec": {"group": GROUP, "scope": scope, "names": names, "versions": [version]},
            }
        )
    return client.CustomObjectsApi(cluster)


@pytest.fixture
def arguments(platform, cluster, core, tmp_path, monkeypatch):
    """Gives the script what its pod would have, and returns the pod's arguments."""
    job = client.BatchV1Api(cluster).read_namespaced_cron_job(CRON_JOB, "dev").spec.job_template
    pod = job.spec.template.spec
    issued = core.create_namespaced_service_account_token(
        pod.service_account_name, "dev", {"spec": {}}
    )
    (tmp_path / "token").write_text(issued.status.token)
    (tmp_path / "namespace").write_text("dev")
    (tmp_path / "ca.crt").write_bytes(Path(cluster.configuration.ssl_ca_cert).read_bytes())
    server = urlsplit(cluster.configuration.host)
    monkeypatch.setattr(take_snapshots, "ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", server.hostname)
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
    monkeypatch.setenv("no_proxy", "*")
    return pod.containers[0].command[4:]


def test_every_disk_gets_a_snapshot_and_only_old_ones_of_the_same_volume_go(
    objects, arguments, core
):
    def listed():
        return {
            it["metadata"]["name"]
            for it in objects.list_namespaced_custom_object(*SNAPSHOTS)["items"]
        }

    disks = {
        name: it.spec.volume_name
        for name, it in claims(core).items()
        if "share" not in name and it.spec.volume_name
    }
    older = {f"hub-db-dir-2020-01-{day:02}": disks["hub-db-dir"] for day in range(10, 18)}
    older["hub-db-dir-2019-01-01"] = "a-volume-that-was-lost"
    for name, volume in older.items():
        metadata = {"name": name, "labels": {take_snapshots.VOLUME_LABEL: volume}}
        made = {"apiVersion": f"{GROUP}/v1", "kind": "VolumeSnapshot", "metadata": metadata}
        objects.create_namespaced_custom_object(*SNAPSHOTS, made | {"status": {"readyToUse": True}})

    with ThreadPoolExecutor() as pool:
        running = pool.submit(take_snapshots.main, *arguments)
        eventually(lambda: len(listed()) == len(older) + len(disks) or running.done())
        assert older.keys() <= listed()  # None goes before its successor is ready.
        for name in listed():
            objects.patch_namespaced_custom_object(
                *SNAPSHOTS, name, {"status": {"readyToUse": True}}
            )
        running.result()

    assert {name.rsplit("-", 3)[0] for name in listed() - older.keys()} == disks.keys()
    assert older.keys() - listed() == {"hub-db-dir-2020-01-10", "hub-db-dir-2020-01-11"}
