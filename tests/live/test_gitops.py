"""Drift, and the passes of GitOps that repair it. The last test tears the deployment down."""

import base64
import json

import pytest
from kubernetes import client

from repot.state.store import folder_of
from tests.live.checkout import Checkout
from tests.live.workloads import eventually

pytestmark = [pytest.mark.live, pytest.mark.full]

TRAEFIK = ("nebari-traefik-ingress", "dev")
PUBLISHING = ("--status-to=status", "--outputs-to=outputs", "--output=HOST=ingress.host")


def client_of(keycloak, name):
    (found,) = keycloak.call("GET", f"/nebari/clients?clientId={name}")
    return found


def listed(drift):
    return {(each["change"], each["resource"], *each["fields"]) for each in drift}


def test_console_settings_and_pending_edits_are_no_drift(platform, keycloak):
    keycloak.call("PUT", "/nebari", {"verifyEmail": True, "ssoSessionIdleTimeout": 7200})
    keycloak.call("POST", "/nebari/groups", {"name": "geology"})

    with platform.trying(
        {"security.keycloak.realm_display_name": "Lab", "jhub_apps.enabled": True}
    ):
        assert platform.json("drift")["drift"] == []


@pytest.fixture
def tampered(platform, keycloak, core):
    platform.run("kubectl", "set", "image", "-ndev", f"deployment/{TRAEFIK[0]}", "*=traefik:3")
    platform.run("kubectl", "scale", "-ndev", "deployment/hub", "--replicas=2")
    core.delete_namespaced_config_map("conda-environments", "dev")
    core.delete_namespaced_secret("jupyterhub-dev-placeholder-values", "dev")
    hub = client_of(keycloak, "jupyterhub")
    keycloak.call("PUT", f"/nebari/clients/{hub['id']}", hub | {"redirectUris": ["*"]})
    return hub["redirectUris"]


def test_drift_is_found_and_repaired_only_by_a_fresh_approval(
    platform, tampered, keycloak, cluster, core
):
    apps, store = client.AppsV1Api(cluster), folder_of(platform.settings["state"]["url"])
    before = {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}

    found = listed(platform.json("drift", status=2)["drift"])
    waiting = platform.json("reconcile", *PUBLISHING, status=2)

    assert {each[:2] for each in found} == {
        ("changed", "Deployment/traefik"),
        ("changed", "Deployment/hub"),
        ("changed", "Client/jupyterhub-client"),
        ("deleted", "ConfigMap/conda-store-environments"),
        ("deleted", "Secret/jupyterhub-dev-placeholder-values"),
    }
    assert ("changed", "Deployment/hub", "spec.replicas") in found
    assert {path: path.read_bytes() for path in store.rglob("*") if path.is_file()} == before
    status = core.read_namespaced_config_map("status", "dev").data
    assert (status["outcome"], status["id"]) == ("awaiting-approval", waiting["id"])

    core.delete_namespaced_config_map("nebari-jupyterhub-ssh", "dev")
    stale = platform.json("reconcile", "--approve", waiting["id"], status=3)
    assert (stale["outcome"], "The approval is for" in stale["message"]) == ("refused", True)
    assert client_of(keycloak, "jupyterhub")["redirectUris"] == ["*"]

    assert platform.json("reconcile", "--approve", stale["id"], *PUBLISHING)["outcome"] == "applied"
    assert (
        apps.read_namespaced_deployment(*TRAEFIK).spec.template.spec.containers[0].image
        == "traefik:v2.11.55"
    )
    assert apps.read_namespaced_deployment("hub", "dev").spec.replicas == 1
    assert core.read_namespaced_config_map("conda-environments", "dev").data
    assert sorted(client_of(keycloak, "jupyterhub")["redirectUris"]) == sorted(tampered)
    outputs = core.read_namespaced_secret("outputs", "dev").data
    assert {k: base64.b64decode(it) for k, it in outputs.items()} == {"HOST": b"nebari.example.com"}
    assert platform.json("reconcile", "--mode=report")["outcome"] == "in-sync"


def test_guard_holds_in_automatic_mode_and_a_foreign_object_is_left_alone(platform, keycloak):
    with platform.trying({"security.shared_users_group": False}):
        result = platform.json(
            "reconcile", "--mode=auto", "--status-to=conda-environments", status=3
        )

    assert result["plan"]["refused"]
    assert "is not demo-dev's" in result["message"]
    assert keycloak.group_id("users")


def test_api_server_accepts_the_generated_cron_job(tmp_path, core):
    checkout = Checkout(tmp_path, {"state.url": "s3://state"})
    given = ("--git-url=git@example.com:lab/platform.git", "--image=example.com/repot:1")
    checkout.run("repot", "ci", "cronjob", "--install=git+https://example.com/repot@v1", *given)

    checkout.run("kubectl", "apply", "--validate=strict", "-f", "ci/repot-demo-dev/cronjob.yaml")

    checkout.run("kubectl", "create", "job", "-nrepot", "--from=cronjob/repot-demo-dev", "once")
    assert eventually(lambda: core.list_namespaced_pod("repot").items)
    may = ("kubectl", "auth", "can-i", "-nrepot", "--as=system:serviceaccount:repot:repot-demo-dev")
    checkout.run(*may, "update", "configmap/repot-demo-dev-status")
    checkout.run(*may, "list", "secret/another", status=1)


def test_crd_that_no_release_owns_is_taken_over_with_its_objects(platform):
    crd, workflow = "crd/workflows.argoproj.io", platform.folder / "workflow.json"
    workflow.write_text(
        json.dumps(
            {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "metadata": {"name": "mine"}}
        )
    )
    # Nothing here answers them. The next deploy puts them back.
    webhooks = "mutatingwebhookconfigurations,validatingwebhookconfigurations"
    platform.run("kubectl", "delete", webhooks, "--all")
    platform.run("kubectl", "create", "-ndev", "-f", workflow)
    # As with an older chart, which did not have them.
    with platform.trying({"argo_workflows.overrides": {"crds": {"install": False}}}):
        platform.run("repot", "deploy", "--yes", "--only=services", "--allow-data-loss=argo")
    platform.run(
        "kubectl", "annotate", crd, "meta.helm.sh/release-name-", "meta.helm.sh/release-namespace-"
    )
    platform.run("kubectl", "label", crd, "app.kubernetes.io/managed-by-")

    platform.run("repot", "deploy", "--yes", "--only=services", "--allow-data-loss=argo")

    assert (
        "argo-workflows"
        in platform.run("kubectl", "get", crd, "-ojsonpath={.metadata.annotations}").stdout
    )
    platform.run("kubectl", "get", "-ndev", "workflow/mine")


def test_plan_over_two_mebibytes_is_approved_and_applied_and_then_all_is_destroyed(platform, core):
    def nested(leaves):
        for depth in range(8):
            leaves = {f"{depth}{'x' * 120}": leaves}
        return {"jupyterhub.overrides": {"custom": leaves}}

    platform.edit(nested({"first": 0}))
    platform.run("repot", "deploy", "--yes", "--only=services")
    platform.edit(nested({f"k{number}": number for number in range(2300)}))

    waiting = platform.json("reconcile", "--status-to=status", status=2)
    applied = platform.json("reconcile", "--approve", waiting["id"], "--status-to=status")

    assert len(json.dumps(waiting["plan"])) > 2 * 2**20
    assert applied["plan"] == waiting["plan"]
    values = core.read_namespaced_secret("jupyterhub-dev-placeholder-values", "dev").data
    assert b'"k2299":2299' in base64.b64decode(values["values.json"])
    assert core.read_namespaced_config_map("status", "dev").data["outcome"] == "applied"

    assert platform.json("reconcile", "--mode=auto", "--teardown", status=3)["outcome"] == "refused"
    ending = ("reconcile", "--teardown", "--delete-data")
    asked = platform.json(*ending, status=2)
    assert platform.json(*ending, "--approve", asked["id"])["outcome"] == "destroyed"
    assert "dev" not in {each.metadata.name for each in core.list_namespace().items}
