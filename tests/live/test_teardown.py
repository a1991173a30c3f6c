"""The end of the shared deployment."""

import json
import os

import pytest
from kubernetes import client

import repot
from repot.model.stages import STAGES
from tests.live.account import left_on_aws, load_balancers
from tests.live.checkout import summary
from tests.live.workloads import claims, make_claim, make_load_balancer, start_user_pod

pytestmark = pytest.mark.live

ADMINISTRATOR = {"KUBECONFIG": os.environ.get("SANDBOX_KUBECONFIG", "")}


def test_destroy_needs_a_choice_about_the_data(platform):
    plan = platform.json("destroy", "--yes", status=3)

    assert plan["refused"]
    assert "home" in {step["data"] for step in plan["steps"]}
    assert platform.state("services")


@pytest.mark.full
def test_kept_data_is_taken_up_by_the_next_deploy(platform, core, keycloak):
    def data():
        groups = keycloak.call("GET", f"/nebari/users/{member}/groups")
        return {
            "claims": {name: each.metadata.uid for name, each in claims(core).items()},
            "groups": sorted(each["name"] for each in groups),
            "defaults": sorted(it["name"] for it in keycloak.call("GET", "/nebari/default-groups")),
            "grants": keycloak.call("GET", f"/nebari/groups/{admins}/role-mappings"),
        }

    keycloak.call("POST", "/nebari/users", {"username": "member"})
    member = keycloak.call("GET", "/nebari/users?username=member")[0]["id"]
    admins = keycloak.group_id("admin")
    keycloak.call("PUT", f"/nebari/users/{member}/groups/{admins}")
    before = data()
    assert "admin" in before["groups"]

    done = platform.run("repot", "destroy", "--yes", "--keep-data", "--json")
    services = {each.metadata.name for each in core.list_namespaced_service("dev").items}
    kept = {each["id"] for each in json.loads(done.stdout)["kept"]}
    disks = {it.spec.csi.volume_handle for it in core.list_persistent_volume().items if it.spec.csi}
    assert "still cost money" in done.stderr
    assert "nebari-jupyterhub-ssh" not in services
    assert disks
    assert disks < kept
    assert data() == before

    applied = platform.json("deploy", "--yes")
    assert {op for op, _, _ in summary(applied)} == {"create"}
    assert data() == before


@pytest.mark.full
def test_destroy_goes_on_with_keycloak_shut_and_things_deleted_by_hand(platform, core, keycloak):
    """It is stopped at the next stack, so that the last tests also start from a partial point."""
    (bot,) = keycloak.call("GET", "/master/users?username=nebari-bot")
    keycloak.call("PUT", f"/master/users/{bot['id']}", {"enabled": False})
    platform.run("helm", "uninstall", "nebari-promtail", "-n", "dev", environment=ADMINISTRATOR)
    core.delete_namespaced_service("nebari-jupyterhub-ssh", "dev")
    said = []

    def stop_after_services(event):
        said.append(event.message)
        if (event.stack, event.message) == ("demo-dev.services", "destroyed"):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        repot.destroy(platform.config, delete_data=True, on_event=stop_after_services)

    assert any("left to go with Keycloak's database" in each for each in said)
    assert platform.state("services") == []
    assert platform.state("identity")


def test_destroy_leaves_nothing_though_a_user_is_still_at_work(platform, cluster, core):
    on_aws = os.environ["SANDBOX_PROVIDER"] == "aws"
    start_user_pod(core, "jupyter-member", *(it for it in claims(core) if it.endswith("-share")))
    make_load_balancer(core, "default")
    own = make_claim(core, "dataset")
    core.patch_persistent_volume(
        own.metadata.name, {"spec": {"persistentVolumeReclaimPolicy": "Retain"}}
    )
    disk = own.spec.csi.volume_handle
    if on_aws:
        assert len(load_balancers()) == 2

    with platform.trying({"theme.no_such_key": 1, "storage.shared_filesystem": "much"}):
        kept = platform.json("destroy", "--yes", "--delete-data")["kept"]

    assert [stage for stage in STAGES if platform.state(stage)] == []
    assert [each["kind"] for each in kept] == ["disk", "state store", "key"]
    assert kept[0]["id"] == disk
    assert left_in_cluster(cluster) == [own.metadata.name]
    # In a cluster that stays, what is outside the namespace is someone else's.
    elsewhere = {each.metadata.name for each in core.list_namespaced_service("default").items}
    assert ("by-hand" in elsewhere) != on_aws
    if on_aws:
        assert left_on_aws() == [disk]


def test_destroy_can_be_repeated(platform):
    assert platform.json("destroy", "--yes", "--delete-data")["steps"] == []


def left_in_cluster(api):
    core, rbac = client.CoreV1Api(api), client.RbacAuthorizationV1Api(api)
    admission = client.AdmissionregistrationV1Api(api)
    listings = (
        core.list_namespace,
        core.list_persistent_volume,
        rbac.list_cluster_role,
        rbac.list_cluster_role_binding,
        admission.list_mutating_webhook_configuration,
        admission.list_validating_webhook_configuration,
        client.StorageV1Api(api).list_storage_class,
        client.ApiextensionsV1Api(api).list_custom_resource_definition,
    )
    built_in = {"default", "standard", "gp2", "admin", "edit", "view", "cluster-admin"}
    built_in.add("tigera-operator")  # Helm made it, and it goes with the cluster.
    names = [each.metadata.name for listing in listings for each in listing().items]
    return [
        name
        for name in names
        if name not in built_in
        and not name.startswith(("system:", "kube-"))
        # Argo's chart keeps its CRDs, and the snapshots' are the cloud's.
        and not name.endswith((".argoproj.io", ".snapshot.storage.k8s.io"))
    ]
