"""The end of the shared deployment."""

import os

import boto3
import pytest
from kubernetes import client

from repot.model.stages import STAGES
from tests.live.checkout import summary

pytestmark = pytest.mark.live


def test_destroy_needs_a_choice_about_the_data(platform):
    plan = platform.json("destroy", "--yes", status=3)

    assert plan["refused"]
    assert "home" in {step["data"] for step in plan["steps"]}
    assert platform.state("services")


@pytest.mark.full
def test_kept_data_is_taken_up_by_the_next_deploy(platform, core, keycloak):
    def data():
        claims = core.list_namespaced_persistent_volume_claim("dev").items
        users = keycloak.call("GET", "/nebari/users")
        return {each.metadata.uid for each in claims}, [each["id"] for each in users]

    keycloak.call("POST", "/nebari/users", {"username": "member"})
    before = data()

    done = platform.run("repot", "destroy", "--yes", "--keep-data")
    services = {each.metadata.name for each in core.list_namespaced_service("dev").items}
    assert "still cost money" in done.stderr
    assert "nebari-jupyterhub-ssh" not in services

    applied = platform.json("deploy", "--yes")
    assert {op for op, _, _ in summary(applied)} == {"create"}
    assert data() == before


def test_destroy_leaves_nothing_though_a_user_is_still_at_work(platform, cluster, core):
    volumes = [
        {"name": name, "persistentVolumeClaim": {"claimName": f"{name}-dev-share"}}
        for name in ("jupyterhub", "conda-store")
    ]
    spec = {"containers": [{"name": "notebook", "image": "lab"}], "volumes": volumes}
    core.create_namespaced_pod("dev", {"metadata": {"name": "jupyter-member"}, "spec": spec})

    platform.json("destroy", "--yes", "--delete-data")

    assert [stage for stage in STAGES if platform.state(stage)] == []
    assert left_in_cluster(cluster) == []
    if os.environ["SANDBOX_PROVIDER"] == "aws":
        assert left_on_aws() == []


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
    names = [each.metadata.name for listing in listings for each in listing().items]
    return [
        name
        for name in names
        if name not in built_in
        and not name.startswith(("system:", "kube-"))
        and not name.endswith(".argoproj.io")  # Argo's chart keeps its CRDs.
    ]


def left_on_aws():
    ec2, iam = boto3.client("ec2"), boto3.client("iam")
    return [
        *boto3.client("eks").list_clusters()["clusters"],
        *boto3.client("efs").describe_file_systems()["FileSystems"],
        *boto3.client("ecr").describe_repositories()["repositories"],
        *boto3.client("autoscaling").describe_auto_scaling_groups()["AutoScalingGroups"],
        *boto3.client("resource-groups").list_groups()["GroupIdentifiers"],
        *(vpc for vpc in ec2.describe_vpcs()["Vpcs"] if not vpc["IsDefault"]),
        *iam.list_roles()["Roles"],
        *iam.list_policies(Scope="Local")["Policies"],
        *iam.list_open_id_connect_providers()["OpenIDConnectProviderList"],
    ]
