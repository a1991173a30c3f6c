"""Ordinary accidents lose no data, and no command calls a broken platform well."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from kubernetes import client

import repot
from repot.state.store import folder_of
from tests.live.checkout import Folder, summary
from tests.live.running import Running
from tests.live.workloads import claims, delete_claim

pytestmark = [pytest.mark.live, pytest.mark.full]

SERVICES, STORAGE, INGRESS = (f"--only={each}" for each in ("services", "storage", "ingress"))
HOME_DISK = "nfs-server-nfs-storage"


def volumes(core):
    return {name: each.spec.volume_name for name, each in claims(core).items()}


def reasons(plan):
    return {each["label"]: (each["fate"], *each["keys"]) for each in plan["refusals"]}


def noted(note):
    patch = {"metadata": {"annotations": {"note": note}}}
    return {
        "patches.ingress": dict.fromkeys(("ServiceAccount/traefik", "Deployment/traefik"), patch)
    }


@pytest.fixture
def config(platform, monkeypatch):
    for name, value in platform.environment.items():
        monkeypatch.setenv(name, value)
    return platform.config


def test_data_that_goes_while_the_prompt_waits_gets_no_empty_stand_in(
    platform, config, core, keycloak
):
    before = volumes(core)

    def damage_and_agree(plan):
        for name in ("nebari-conda-store-storage", "hub-db-dir"):
            delete_claim(core, name)
        keycloak.call("DELETE", f"/nebari/groups/{keycloak.group_id('superadmin')}")
        return True

    with (
        platform.trying({"theme.jupyterhub.hub_title": "Lab"}),
        pytest.raises(repot.RefusedError) as refused,
    ):
        repot.deploy(config, only=["services"], confirm=damage_and_agree)

    for name in ("conda-store-disk", "hub-db-dir", "realm-superadmin"):
        assert name in str(refused.value)
    assert before.keys() - volumes(core).keys() == {"nebari-conda-store-storage", "hub-db-dir"}
    platform.run("repot", "recover", "--yes")
    assert volumes(core) == before
    platform.json("deploy", "--yes", SERVICES, "--allow-data-loss=realm-superadmin")


def test_step_that_was_not_approved_is_not_taken(platform, config, core):
    def damage_and_agree(plan):
        core.delete_namespaced_service_account("nebari-traefik-ingress", "dev")
        return True

    with platform.trying(noted("a")), pytest.raises(repot.RefusedError, match="create traefik"):
        repot.deploy(config, only=["ingress"], confirm=damage_and_agree)

    assert summary(platform.json("deploy", "--yes", INGRESS)) == {
        ("create", "ServiceAccount", "traefik")
    }


def test_update_in_place_leaves_other_damage_to_the_next_plan(platform, config, core):
    def damage_and_agree(plan):
        core.delete_namespaced_service("nebari-traefik-internal", "dev")
        return True

    with platform.trying(noted("a")):
        repot.deploy(config, only=["ingress"], confirm=damage_and_agree)
        left = summary(platform.json("plan", INGRESS))
    platform.json("deploy", "--yes", INGRESS)

    assert left == {("create", "Service", "traefik-metrics")}


def test_claim_that_a_plain_refresh_forgot_gets_its_disk_back(platform, core):
    before = volumes(core)
    delete_claim(core, HOME_DISK)
    platform.pulumi("refresh", "--yes", "-s", "demo-dev.storage")

    refusal = platform.run("repot", "deploy", "--yes", STORAGE, status=3).stderr
    said = platform.run("repot", "recover", "--yes").stderr

    assert "Run `repot recover`" in refusal
    assert "to Delete" not in refusal + said
    assert volumes(core) == before
    assert platform.json("plan", STORAGE)["steps"] == []


def test_deleted_nfs_services_come_back_at_their_addresses(platform, core):
    def addresses():
        names = ("nfs-server-nfs", "nebari-conda-store-nfs")
        return {it: core.read_namespaced_service(it, "dev").spec.cluster_ip for it in names}

    before = addresses()
    for name in before:
        core.delete_namespaced_service(name, "dev")

    applied = platform.json("deploy", "--yes", STORAGE, SERVICES)

    assert {op for op, _, _ in summary(applied)} == {"create"}
    assert addresses() == before
    assert platform.json("plan", STORAGE)["steps"] == []
    with platform.trying(
        {"patches.storage": {"Service/home-server-nfs": {"metadata": {"name": "b"}}}}
    ):
        (refusal,) = platform.json("plan", STORAGE, status=3)["refusals"]
    assert (refusal["kind"], refusal["keys"][0].partition(".")[0]) == ("fixed", "patches")


def test_overrides_and_patches_that_abandon_data_are_refused_by_key(platform):
    scratch = {"volumes": [{"name": "nfs-export-fast", "emptyDir": {}}]}
    edits = {
        "jupyterhub.overrides.hub.db.url": "postgresql://db.example.com/hub",
        "patches.storage": {
            "Deployment/home-server": {"spec": {"template": {"spec": scratch}}},
            "PersistentVolume/home": {"spec": {"persistentVolumeReclaimPolicy": "Recycle"}},
        },
        "patches.services": {
            "Release/conda-store-postgresql": {"values": {"postgresqlPassword": "other-1"}}
        },
    }

    with platform.trying(edits):
        refused = reasons(platform.json("plan", STORAGE, SERVICES, status=3))

    assert {label: (fate, key.split(".")[0]) for label, (fate, key, *_) in refused.items()} == {
        "jupyterhub": ("redirected", "jupyterhub"),
        **dict.fromkeys(
            ("home", "home-server", "conda-store-postgresql"), ("redirected", "patches")
        ),
    }


def test_claims_of_a_plugins_stateful_set_are_retained_and_guarded(platform, core):
    paths = [Path(__file__).with_name("notes"), os.environ["PYTHONPATH"]]
    lab = Folder(
        platform.folder, platform.environment | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    )
    with lab.trying({"notes": {"replicas": 2}}):
        lab.json("deploy", "--yes", SERVICES)
        disk = volumes(core)["data-notes-1"]
        lab.edit({"notes.replicas": 1})
        fewer = lab.run("repot", "plan", SERVICES, status=3).stderr

    assert "the claim data-notes-1 would be deleted with its pod" in fewer
    assert reasons(lab.json("plan", SERVICES, status=3)) == {"notes": ("deleted", "notes.replicas")}
    lab.json("deploy", "--yes", SERVICES, "--allow-data-loss=notes")
    assert core.read_persistent_volume(disk).spec.persistent_volume_reclaim_policy == "Retain"


def test_secret_in_stack_config_is_not_dropped_without_consent(platform):
    key = "jupyterhub.overrides.hub.extraEnv.LAB_TOKEN"
    setting = ("--secret", "--path", f"secrets.{key}", "marker-token")
    platform.pulumi("config", "set", "-s", "demo-dev.services", *setting)
    platform.json("deploy", "--yes", SERVICES)
    Path(platform.prepared["directory"], "Pulumi.demo-dev.services.yaml").unlink()

    said = platform.run("repot", "deploy", "--yes", SERVICES, status=3).stderr

    assert f"The secret {key} would be dropped" in said
    platform.json("deploy", "--yes", SERVICES, f"--allow-data-loss={key}")


def test_closed_pipe_ends_a_deploy_and_frees_the_lease(platform):
    with platform.trying(noted("b")), Running(platform, "deploy", "--yes", INGRESS) as running:
        running.until("ingress: deploying")
        running.process.stdout.close()

        assert running.process.wait(120) == 141
    assert platform.json("recover")["repairs"] == []


def test_ctrl_c_that_also_ends_the_pipes_reader_exits_as_interrupted(platform):
    with Running(platform, "deploy", "--yes", INGRESS) as running:
        running.until("ingress: planning")
        running.process.stdout.close()
        running.process.send_signal(signal.SIGINT)

        assert running.process.wait(120) == 130
    platform.json("deploy", "--yes", INGRESS)


def test_backup_from_before_a_rekey_is_restored_even_after_a_failed_try(platform, tmp_path):
    url, store = platform.settings["state"]["url"], tmp_path / "state"
    shutil.copytree(folder_of(url), store)
    for file in (platform.config, platform.config.with_suffix(".lock")):
        (tmp_path / file.name).write_text(file.read_text().replace(url, store.as_uri()))
    copy = Folder(tmp_path, platform.environment)
    backups = store.rglob("backups/demo-dev.identity/*.gz")
    earlier = f"demo-dev.identity/{max(backups).name.removesuffix('.json.gz')}"
    show = ("repot", "secret", "show", "keycloak-bot-password")
    before = copy.run(*show).stdout
    copy.run("repot", "secret", "rekey", environment={"REPOT_NEW_PASSPHRASE": "the new one"})
    copy.environment = copy.environment | {"PULUMI_CONFIG_PASSPHRASE": "the new one"}
    os.truncate(store / ".pulumi/stacks/repot/demo-dev.identity.json", 1000)

    failed = copy.run("repot", "recover", "--yes", "--restore", earlier, status=1).stderr
    repairs = copy.json("recover", "--yes")["repairs"]
    old = {"REPOT_OLD_PASSPHRASE": os.environ["PULUMI_CONFIG_PASSPHRASE"]}
    copy.run("repot", "recover", "--yes", "--restore", earlier, environment=old)

    assert "REPOT_OLD_PASSPHRASE" in failed
    assert "restore" in {each["kind"] for each in repairs}
    assert copy.run(*show).stdout == before


def test_service_at_zero_pods_or_without_its_route_fails_its_checks(platform, cluster):
    zero = {"spec": {"replicas": 0}}
    client.AppsV1Api(cluster).patch_namespaced_deployment("nebari-conda-store-server", "dev", zero)
    platform.run("kubectl", "delete", "ingressroute.traefik.containo.us/dask-gateway", "-n", "dev")

    checks = platform.json("check", SERVICES, status=1)["checks"]
    row = next(
        it for it in platform.run("repot", "status").stdout.splitlines() if ".services" in it
    )

    failed = {each["name"]: each["message"] for each in checks if each["status"] == "failed"}
    assert "nebari-conda-store-server" in failed["workloads"]
    assert "IngressRoute/dask-gateway" in failed["objects"]
    assert row.endswith("failed; skipped services, isolation")


def test_drift_reports_an_administrators_role_that_was_granted_by_hand(platform, keycloak):
    (hub,) = keycloak.call("GET", "/nebari/clients?clientId=jupyterhub")
    role = keycloak.call("GET", f"/nebari/clients/{hub['id']}/roles/jupyterhub_admin")
    grants = f"/nebari/groups/{keycloak.group_id('analyst')}/role-mappings/clients/{hub['id']}"
    keycloak.call("POST", grants, [role])

    found = platform.json("drift", status=2)["drift"]

    assert [(it["resource"], it["fields"]) for it in found if it["change"] == "granted"] == [
        ("Group/realm-analyst", ["jupyterhub_admin"])
    ]


def test_switching_monitoring_off_needs_one_consent(platform):
    platform.edit({"monitoring.enabled": False})

    said = platform.run("repot", "plan", SERVICES, status=3).stderr

    assert said.rstrip().endswith("add: --allow-data-loss monitoring.enabled")
    platform.json("deploy", "--yes", SERVICES, "--allow-data-loss=monitoring.enabled")


def test_platform_that_is_torn_down_to_its_data_lists_no_address_and_does_not_pass(platform):
    platform.run("repot", "destroy", "--yes", "--keep-data")

    status = platform.json("status")

    services = status["stacks"][-1]
    assert (status["urls"], services["condition"]) == ({}, "unfinished")
    assert "failed" in {each["status"] for each in services["checks"]}
