"""Staging beside production. It needs the sandbox's `--staging`."""

import pytest
from kubernetes import client

from tests.live.checkout import VERSIONS, Checkout
from tools.sandbox.settings import STAGING_DOMAIN, STAGING_NAMESPACE, STAGING_RELEASE

pytestmark = [pytest.mark.live, pytest.mark.full]

STAGING = {
    "namespace": STAGING_NAMESPACE,
    "domain": STAGING_DOMAIN,
    "nebari_version": VERSIONS[STAGING_RELEASE],
}
DESTROY = ("repot", "destroy", "--yes", "--delete-data")


def routes(cluster, namespace):
    listed = client.CustomObjectsApi(cluster).list_namespaced_custom_object(
        "traefik.containo.us", "v1alpha1", namespace, "ingressroutes"
    )
    return {each["metadata"]["uid"] for each in listed["items"]}


def crd_groups(cluster):
    listed = client.ApiextensionsV1Api(cluster).list_custom_resource_definition().items
    return {each.spec.group for each in listed if not each.metadata.deletion_timestamp}


@pytest.fixture(scope="module")
def staging(platform, tmp_path_factory):
    return Checkout(tmp_path_factory.mktemp("staging"), STAGING)


def assert_whole(deployment, cluster, before):
    namespace = deployment.settings["namespace"]
    account = f"--as=system:serviceaccount:{namespace}:nebari-traefik-ingress"

    assert deployment.json("plan")["steps"] == []
    assert routes(cluster, namespace) == before != set()
    deployment.run("kubectl", "auth", "can-i", "list", "ingressclasses", account)


def test_object_that_is_someone_elses_stops_the_plan(staging, cluster):
    roles, name = client.RbacAuthorizationV1Api(cluster), "nebari-traefik-ingress-staging"
    roles.create_cluster_role({"metadata": {"name": name}})

    said = staging.run("repot", "plan", status=3).stderr

    roles.delete_cluster_role(name)
    assert f"already has ClusterRole {name}" in said


def test_destroying_the_second_leaves_the_first_whole(platform, staging, cluster):
    before = routes(cluster, "dev")
    staging.json("deploy", "--yes")

    said = staging.run(*DESTROY).stderr

    assert "The CRDs stay, since the namespace dev uses them too" in said
    assert_whole(platform, cluster, before)


def test_destroying_the_first_leaves_the_second_whole(platform, staging, cluster):
    staging.json("deploy", "--yes")
    before = routes(cluster, STAGING_NAMESPACE)

    platform.run(*DESTROY)

    assert_whole(staging, cluster, before)


def test_last_deployment_removes_the_crds(staging, cluster):
    staging.run(*DESTROY)

    assert crd_groups(cluster) == {"argoproj.io"}  # Its chart keeps them.
