"""What the real API server and the real Keycloak refuse under the default settings."""

import base64
import html
import json
import re

import httpx
import pytest
from kubernetes import client

from repot.model.jobs.backup import PART_LABEL
from repot.model.values import merge_values
from repot.model.workflows import WORKFLOW_LABEL
from tests.live.keycloak import Keycloak
from tests.live.safe_state import assert_realms_are_defended
from tools.sandbox.keycloak.admin import ORIGIN

pytestmark = pytest.mark.live

PASSWORD = "long enough for the policy"


def volume(**source):
    return {"volumes": [{"name": "v", **source}]}


def from_secret(name):
    return {"env": [{"name": "X", "valueFrom": {"secretKeyRef": {"name": name, "key": "k"}}}]}


@pytest.fixture(scope="module")
def submit(platform, core):
    """Asks for a pod as Argo's controller would, from the deployed values and some changes."""
    stored = core.read_namespaced_secret("argo-workflows-placeholder-values", "dev").data
    values = json.loads(base64.b64decode(stored["values.json"]))
    defaults = values["controller"]["workflowDefaults"]["spec"]

    def create(pod=None, container=None, labels=None):
        main = {"name": "main", "image": "example.com/job:1", **values["mainContainer"]}
        spec = {
            "serviceAccountName": defaults["serviceAccountName"],
            "containers": [merge_values(main, container or {})],
            **json.loads(defaults["podSpecPatch"]),
            **(pod or {}),
        }
        metadata = {"name": "step", "labels": {WORKFLOW_LABEL: "job", **(labels or {})}}
        return core.create_namespaced_pod(
            "dev", {"metadata": metadata, "spec": spec}, dry_run="All"
        )

    return create


def test_ordinary_workflow_is_admitted_with_its_own_secret_and_claim(submit):
    own = volume(persistentVolumeClaim={"claimName": "workflow-scratch"})

    admitted = submit(own, from_secret("workflow-s3"))

    assert admitted.spec.init_containers[0].name == "firewall"


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"pod": volume(hostPath={"path": "/"})}, "host path"),
        ({"pod": volume(nfs={"server": "nfs.example.com", "path": "/"})}, "host path"),
        ({"pod": {"hostNetwork": True}}, "node's network"),
        ({"pod": {"hostPID": True}}, "node's network"),
        (
            {
                "container": {
                    "securityContext": {"privileged": True, "allowPrivilegeEscalation": True}
                }
            },
            "privileges",
        ),
        (
            {"container": {"securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}},
            "privileges",
        ),
        ({"container": {"securityContext": {"capabilities": {"drop": []}}}}, "NET_RAW"),
        ({"pod": volume(secret={"secretName": "conda-store-secret"})}, "only Secrets"),
        ({"pod": volume(projected={"sources": [{"secret": {"name": "hub"}}]})}, "only Secrets"),
        ({"container": from_secret("conda-store-secret")}, "only Secrets"),
        ({"container": {"envFrom": [{"secretRef": {"name": "hub"}}]}}, "only Secrets"),
        ({"pod": volume(configMap={"name": "conda-store-config"})}, "only ConfigMaps"),
        (
            {"pod": volume(persistentVolumeClaim={"claimName": "jupyterhub-dev-share"})},
            "only claims",
        ),
        ({"pod": {"serviceAccountName": "nebari-traefik-ingress"}}, "service account"),
        ({"pod": {"serviceAccountName": "default"}}, "service account"),
        ({"pod": {"initContainers": []}}, "the firewall"),
        ({"pod": {"initContainers": [{"name": "firewall", "image": "mine"}]}}, "the firewall"),
        ({"labels": {"role": "nebari-conda-store-server"}}, "labels"),
    ],
)
def test_workflow_that_reaches_beyond_its_own_pod_is_refused(submit, changes, said):
    with pytest.raises(client.ApiException, match=said):
        submit(**changes)


def test_workflows_claim_cannot_copy_the_home_volume(platform, core):
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
        "dataSource": {"kind": "PersistentVolumeClaim", "name": "nfs-server-nfs-storage"},
    }
    claim = {"metadata": {"name": "workflow-copy", "labels": {WORKFLOW_LABEL: "x"}}, "spec": spec}

    with pytest.raises(client.ApiException, match="must start empty"):
        core.create_namespaced_persistent_volume_claim("dev", claim, dry_run="All")


@pytest.mark.parametrize("account", ["nebari-traefik-ingress", "nebari-daskgateway-gateway"])
def test_account_reads_secrets_in_the_platforms_namespace_only(platform, cluster, account):
    def may_read(namespace):
        wanted = {"namespace": namespace, "verb": "get", "resource": "secrets"}
        spec = {"user": f"system:serviceaccount:dev:{account}", "resourceAttributes": wanted}
        review = client.AuthorizationV1Api(cluster).create_subject_access_review({"spec": spec})
        return review.status.allowed

    assert (may_read("dev"), may_read("kube-system")) == (True, False)


def add_user(keycloak, name, realm="nebari", password=PASSWORD):
    account = {
        "username": name,
        "enabled": True,
        "email": f"{name}@{realm}.example.com",
        "firstName": "A",
        "lastName": "B",
        "credentials": [{"type": "password", "value": password}],
    }
    keycloak.call("POST", f"/{realm}/users", account)
    return keycloak.call("GET", f"/{realm}/users?username={name}")[0]["id"]


def test_guessing_locks_an_account_and_a_short_password_is_refused(keycloak):
    assert_realms_are_defended(keycloak)
    user = add_user(keycloak, "guessed")
    short = {"type": "password", "value": "short"}
    assert Keycloak("guessed", PASSWORD, realm="nebari").sign_in().status_code == 200

    for guess in range(10):
        Keycloak("guessed", str(guess), realm="nebari").sign_in()

    assert Keycloak("guessed", PASSWORD, realm="nebari").sign_in().is_client_error
    with pytest.raises(httpx.HTTPStatusError, match="400"):
        keycloak.call("PUT", f"/nebari/users/{user}/reset-password", short)
    keycloak.call("DELETE", f"/nebari/users/{user}")


@pytest.fixture
def outside(keycloak):
    """Another realm, which stands in for GitHub."""
    callback = f"{keycloak.base}/realms/nebari/broker/outside/endpoint"
    application = {"clientId": "nebari", "secret": "secret", "redirectUris": [callback]}
    keycloak.call("POST", "", {"realm": "outside", "enabled": True, "clients": [application]})
    endpoints = "realms/outside/protocol/openid-connect"
    provider = {
        "alias": "outside",
        "providerId": "oidc",
        "enabled": True,
        "firstBrokerLoginFlowAlias": "detect-existing",
        "config": {
            "clientId": "nebari",
            "clientSecret": "secret",
            "disableUserInfo": "true",
            "clientAuthMethod": "client_secret_post",
            "authorizationUrl": f"{keycloak.base}/{endpoints}/auth",
            "tokenUrl": f"{ORIGIN}/auth/{endpoints}/token",
        },
    }
    keycloak.call("POST", "/nebari/identity-provider/instances", provider)
    yield
    keycloak.call("DELETE", "/nebari/identity-provider/instances/outside")
    keycloak.call("DELETE", "/outside")


def test_outside_account_of_the_same_name_is_linked_only_with_the_password(keycloak, outside):
    user = add_user(keycloak, "namesake")
    add_user(keycloak, "namesake", "outside", "the stranger's own")
    back = keycloak.base.replace("/auth", "/hub/oauth_callback")
    asked = {"client_id": "jupyterhub", "response_type": "code", "redirect_uri": back}
    browser = httpx.Client(verify=False, follow_redirects=True, timeout=60)

    def fill(page, password):
        action = html.unescape(re.search(r'action="([^"]+)"', page.text)[1])
        return browser.post(action, data={"username": "namesake", "password": password})

    def links():
        return keycloak.call("GET", f"/nebari/users/{user}/federated-identity")

    start = f"{keycloak.base}/realms/nebari/protocol/openid-connect/auth"
    page = fill(browser.get(start, params=asked | {"kc_idp_hint": "outside"}), "the stranger's own")
    assert (links(), page.url.path.rpartition("/")[2]) == ([], "first-broker-login")

    assert "code" in fill(page, PASSWORD).url.params
    assert [each["identityProvider"] for each in links()] == ["outside"]
    keycloak.call("DELETE", f"/nebari/users/{user}")


def test_overdue_schedule_and_a_disk_that_goes_with_its_claim_fail_their_checks(
    platform, cluster, core
):
    batch = client.BatchV1Api(cluster)
    pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "x"}]}
    schedule = {
        "metadata": {"name": "late", "labels": {PART_LABEL: "home"}},
        "spec": {"schedule": "0 0 29 2 *", "jobTemplate": {"spec": {"template": {"spec": pod}}}},
    }
    batch.create_namespaced_cron_job("dev", schedule)
    long_ago = {"status": {"lastSuccessfulTime": "2012-01-01T00:00:00Z"}}
    batch.patch_namespaced_cron_job_status("late", "dev", long_ago)
    disk = core.read_namespaced_persistent_volume_claim("hub-db-dir", "dev").spec.volume_name
    core.patch_persistent_volume(disk, {"spec": {"persistentVolumeReclaimPolicy": "Delete"}})

    checks = platform.json("check", "--only", "services", status=1)["checks"]

    batch.delete_namespaced_cron_job("late", "dev")
    core.patch_persistent_volume(disk, {"spec": {"persistentVolumeReclaimPolicy": "Retain"}})
    assert {each["name"] for each in checks if each["status"] == "failed"} == {"backups", "volumes"}
