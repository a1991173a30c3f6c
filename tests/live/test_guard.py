"""What would lose data is refused, and changes nothing."""

import pytest
from kubernetes import client

from tests.live.checkout import Checkout, summary

pytestmark = pytest.mark.live


def claims(core):
    listed = core.list_namespaced_persistent_volume_claim("dev").items
    return {each.metadata.name: each.metadata.uid for each in listed}


@pytest.mark.parametrize(("key", "value"), [("namespace", "prod"), ("nebari_version", "2026.3.1")])
def test_key_that_would_start_an_empty_deployment_is_refused_by_name(platform, core, key, value):
    with platform.trying({key: value}):
        refusal = platform.run("repot", "deploy", "--yes", status=3).stderr

    assert f"`{key}`" in refusal
    assert "prod" not in [each.metadata.name for each in core.list_namespace().items]


def test_bare_pulumi_cannot_change_the_identity_even_at_a_second_try(platform):
    platform.state("addons")
    with platform.trying({"namespace": "prod"}):
        for _ in range(2):
            failed = platform.pulumi(
                "up", "--yes", "--skip-preview", "-s", "demo-dev.addons", status=None
            )
            assert "`namespace` was dev" in failed.stdout + failed.stderr

    root = next(each for each in platform.state("addons") if each["type"] == "pulumi:pulumi:Stack")
    assert root["outputs"]["namespace"] == "dev"


def test_override_that_drops_the_hubs_claim_is_refused_with_its_key(platform, core):
    before = claims(core)
    with platform.trying({"jupyterhub.overrides.hub.db.type": "sqlite-memory"}):
        plan = platform.json("deploy", "--yes", "--only", "services", status=3)
        bare = platform.pulumi(
            "up", "--yes", "--skip-preview", "-s", "demo-dev.services", status=None
        )

    first = plan["steps"][0]
    assert plan["refused"]
    assert (first["op"], first["data"]) == ("replace", "jupyterhub")
    assert first["keys"] == ["jupyterhub.overrides.hub.db.type"]
    assert "protect" in bare.stdout + bare.stderr
    assert "hub-db-dir" in before
    assert claims(core) == before


@pytest.mark.parametrize("project", ["demo", pytest.param("another", marks=pytest.mark.full)])
def test_empty_state_is_not_laid_over_a_running_platform(platform, tmp_path, project):
    checkout = Checkout(tmp_path, {"project_name": project})

    refusal = checkout.run("repot", "deploy", "--yes", status=3).stderr

    assert "There is already the namespace dev" in refusal
    assert not (tmp_path / "nebari-config.lock").exists()


def test_stale_plan_id_applies_nothing(platform):
    arguments = ("deploy", "--yes", "--only", "cluster", "--plan", "0123456789abcdef")

    assert "Nothing was applied" in platform.run("repot", *arguments, status=3).stderr


@pytest.mark.full
def test_approved_plan_is_refused_after_a_hand_edit_and_changes_nothing(platform, core):
    def services():
        return {each.metadata.name for each in core.list_namespaced_service("dev").items}

    approved = platform.json("plan", "--only", "ingress")["id"]
    core.delete_namespaced_service("nebari-traefik-internal", "dev")
    before = platform.state("ingress")

    refusal = platform.run(
        "repot", "deploy", "--yes", "--only", "ingress", "--plan", approved, status=3
    ).stderr

    assert "Nothing was applied" in refusal
    assert "nebari-traefik-internal" not in services()
    assert platform.state("ingress") == before
    platform.json("deploy", "--yes", "--only", "ingress")
    assert "nebari-traefik-internal" in services()


@pytest.mark.full
def test_traefik_is_replaced_only_with_consent_and_keeps_its_certificates(platform, core):
    deploy = ("deploy", "--yes", "--only", "ingress")
    patch = {"metadata": {"name": "edge"}}
    renamed = {"Deployment/traefik": patch, "Service/traefik-public": patch}
    before = claims(core)["traefik-ingress-certs"]

    with platform.trying({"patches.ingress": renamed}):
        applied = platform.json(*deploy, "--allow-outage", "traefik-public")
    # Only `ingress` has applied the patches, so only its own note can tell that they have gone.
    refused = platform.run("repot", *deploy, "--allow-data-loss", "traefik-public", status=3)

    assert ("replace", "Deployment", "traefik") in summary(applied)
    assert "--allow-outage traefik-public" in refused.stderr
    assert "Caused by patches" in refused.stderr
    assert core.read_namespaced_service("edge", "dev").spec.type == "LoadBalancer"
    platform.json(*deploy, "--allow-outage", "traefik-public")
    assert claims(core)["traefik-ingress-certs"] == before
    (claim,) = (each for each in platform.state("ingress") if each["type"].endswith("VolumeClaim"))
    assert claim["protect"]


@pytest.mark.full
def test_volumes_grow_in_place_where_their_class_allows_and_never_shrink(platform, cluster, core):
    def allow_expansion(allowed):
        setting = {"allowVolumeExpansion": allowed}
        client.StorageV1Api(cluster).patch_storage_class("standard", setting)

    def sized(size):
        listed = core.list_namespaced_persistent_volume_claim("dev").items
        return [each for each in listed if each.spec.resources.requests["storage"] == size]

    def reasons(plan):
        return {(each["kind"], each["fate"], *each["keys"]) for each in plan["refusals"]}

    before, home = claims(core), "storage.shared_filesystem"
    storage = ("deploy", "--yes", "--only", "storage")
    with platform.trying({home: "1Ti"}):
        allow_expansion(False)
        assert reasons(platform.json(*storage, status=3)) == {("fixed", "grown", home)}
    allow_expansion(True)
    platform.edit({home: "1Ti", "storage.conda_store": "1Ti"})

    grown = platform.json(*storage, "--only", "services")
    with platform.trying({home: "900Gi"}):
        shrunk = platform.json(*storage, "--allow-data-loss", "home", status=3)

    assert {op for op, _, _ in summary(grown)} == {"update"}
    assert reasons(shrunk) == {("fixed", "shrunk", home)}
    assert [each.status.phase for each in sized("1Ti")] == ["Bound"] * 5  # With MinIO's.
    assert claims(core) == before


@pytest.mark.full
def test_service_goes_only_once_each_piece_of_its_data_is_named(platform, keycloak):
    def clients():
        return {each["clientId"] for each in keycloak.call("GET", "/nebari/clients")}

    platform.edit({"argo_workflows.enabled": False})
    plan = platform.json("plan", "--only", "services", status=3)
    labels = sorted({step["data"] for step in plan["steps"] if step["data"]})
    flags = [f"--allow-data-loss={label}" for label in labels]

    platform.json("deploy", "--yes", "--only", "services", *flags[1:], status=3)
    assert "argo-server-sso" in clients()

    applied = platform.json("deploy", "--yes", "--only", "services", *flags)
    assert "argo-server-sso" not in clients()
    assert ("delete", "Release", "argo") in summary(applied)
    realm = next(
        each
        for each in platform.state("services")
        if each["type"].endswith(":Realm") and each["custom"]
    )
    assert realm["protect"]


@pytest.mark.full
def test_data_that_has_vanished_is_not_replaced_by_an_empty_stand_in(platform, keycloak):
    keycloak.call("DELETE", f"/nebari/groups/{keycloak.group_id('superadmin')}")

    refusal = platform.run("repot", "deploy", "--yes", "--only", "services", status=3).stderr

    assert "Group realm-superadmin is in state but was not found" in refusal
    assert any(
        each["urn"].endswith("Group::realm-superadmin") for each in platform.state("services")
    )
    platform.json("deploy", "--yes", "--only", "services", "--allow-data-loss", "realm-superadmin")
    assert keycloak.group_id("superadmin")


@pytest.mark.full
def test_protection_that_a_crash_left_off_is_put_back(platform):
    platform.pulumi("state", "unprotect", "--all", "--yes", "-s", "demo-dev.storage")

    platform.json("deploy", "--yes", "--only", "cluster")

    stored = [each for each in platform.state("storage") if ":PersistentVolume" in each["type"]]
    assert [each.get("protect") for each in stored] == [True] * 3
