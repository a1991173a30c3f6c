"""What must hold on a cluster and in Keycloak, however the deployment got there."""

import base64
import ssl

import httpx
import pytest
from kubernetes import client

from repot.model.workflows import WORKFLOW_LABEL

NAMESPACE = "dev"


def assert_is_safe(checkout, cluster, root):
    core, apps = client.CoreV1Api(cluster), client.AppsV1Api(cluster)
    pods = {
        each.metadata.name: each.spec.template.spec
        for each in apps.list_namespaced_deployment(NAMESPACE).items
    }
    policies = client.NetworkingV1Api(cluster).list_namespaced_network_policy(NAMESPACE).items
    bindings = client.RbacAuthorizationV1Api(cluster).list_cluster_role_binding().items
    (traefik,) = pods["nebari-traefik-ingress"].containers
    variables = {each.name: each for each in pods["forwardauth-deployment"].containers[0].env}

    assert not {"nebari-jupyterhub-sftp", "nebari-workflow-controller"} & pods.keys()
    assert {f"repot-{it}" for it in ("notebooks", "dask", "workflows", "builds")} <= {
        each.metadata.name for each in policies
    }
    assert [it.metadata.name for it in bindings if it.metadata.name.startswith("argo-")] == []
    assert (traefik.image, "--api.insecure=true" in traefik.args) == ("traefik:v2.11.55", False)
    assert (variables["LOG_LEVEL"].value, variables["SECRET"].value) == ("warn", None)
    assert pods["nebari-conda-store-worker"].init_containers[0].name == "firewall"
    privileged = {"name": "main", "image": "x", "securityContext": {"privileged": True}}
    pod = {
        "metadata": {"name": "x", "labels": {WORKFLOW_LABEL: "x"}},
        "spec": {"containers": [privileged]},
    }
    with pytest.raises(client.ApiException, match="repot-workflow-pods"):
        core.create_namespaced_pod(NAMESPACE, pod, dry_run="All")
    assert_realms_are_defended(root)
    trust = ssl.create_default_context(cadata=checkout.json("outputs")["ingress"]["certificate"])
    assert httpx.get(f"{root.base}/realms/nebari", verify=trust, trust_env=False).is_success
    assert checkout.json("plan")["steps"] == []


def assert_realms_are_defended(root):
    for name in ("master", "nebari"):
        realm = root.call("GET", f"/{name}")
        assert (realm["bruteForceProtected"], realm["permanentLockout"]) == (True, False)
        assert "length(12)" in realm["passwordPolicy"]
    steps = root.call("GET", "/nebari/authentication/flows/detect-existing/executions")
    assert [(each["providerId"], each["requirement"]) for each in steps][-1] == (
        "idp-username-password-form",
        "REQUIRED",
    )


def claim_volumes(cluster):
    """Return the UID and the volume of each claim, by its name."""
    found = client.CoreV1Api(cluster).list_namespaced_persistent_volume_claim(NAMESPACE).items
    return {each.metadata.name: (each.metadata.uid, each.spec.volume_name) for each in found}


def exposed_secrets(checkout, cluster, root):
    """Return some values that users could read, and that `harden` must replace."""
    names = ("keycloak-bot-password", "forward-auth-cookie-secret", "jupyterhub-client-secret")
    found = {name: checkout.run("repot", "secret", "show", name).stdout.strip() for name in names}
    settings = client.CoreV1Api(cluster).read_namespaced_secret("conda-store-secret", NAMESPACE)
    found["conda-store's settings"] = base64.b64decode(settings.data["config.json"])
    for realm in ("master", "nebari"):
        found[f"{realm}'s key"] = root.call("GET", f"/{realm}/keys")["active"]["RS256"]
    return found
