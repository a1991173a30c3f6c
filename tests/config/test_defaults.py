import json
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from repot.config import Config, Report, load_config, validate_config

EXAMPLES = Path(__file__).parents[2] / "examples"
DEDICATED = {"key": "dedicated", "value": "nebari", "effect": "NoSchedule"}


@pytest.mark.parametrize(("provider", "storage"), [("existing", "nfs"), ("aws", "efs")])
def test_examples_load_with_no_warning(provider, storage):
    path = EXAMPLES / f"{provider}.yaml"

    config = load_config(path, environ={})

    assert validate_config(path, environ={}) == Report()
    assert (config.provider, config.storage.type) == (provider, storage)
    assert config.deployment_name == "demo-dev"
    assert config.security.keycloak.initial_root_password is None


def test_aws_block_resolves_to_nebaris_shape(load):
    flags = {"gpu": False, "single_subnet": False, "spot": False, "permissions_boundary": None}
    general = {"instance": "m5.2xlarge", "min_nodes": 1, "max_nodes": 1, "taints": []}
    scaled = {"instance": "m5.xlarge", "min_nodes": 0, "max_nodes": 5, "taints": [DEDICATED]}

    data = load("amazon_web_services: {region: us-west-2}", "aws").revealed()

    assert data["amazon_web_services"] == {
        "region": "us-west-2",
        "kubernetes_version": None,
        "availability_zones": None,
        "node_groups": {
            "general": general | flags,
            "user": scaled | flags,
            "worker": scaled | flags,
        },
        "eks_endpoint_access": "public",
        "eks_public_access_cidrs": ["0.0.0.0/0"],
        "eks_kms_arn": None,
        "existing_subnet_ids": None,
        "existing_security_group_id": None,
        "vpc_cidr_block": "10.10.0.0/16",
        "permissions_boundary": None,
        "tags": {},
    }
    assert data["security"]["authentication"] == {"type": "password"}
    assert data["ingress"] == {"terraform_overrides": {}}
    assert "state" not in data


def test_a_single_zone_is_left_to_the_look_up(load):
    config = load(
        "amazon_web_services: {region: us-west-2, availability_zones: [us-west-2c]}", "aws"
    )

    assert config.amazon_web_services.availability_zones is None


def test_whole_cores_reach_pods_without_a_decimal_point(load):
    worker = load().revealed()["profiles"]["dask_worker"]["Small Worker"]

    assert json.dumps([worker["worker_cores"], worker["worker_cores_limit"]]) == "[1.5, 2]"


def test_null_taints_are_the_default_and_an_empty_list_is_none(load):
    config = load(
        """
        amazon_web_services:
          region: us-west-2
          node_groups:
            general: {instance: m5.large}
            user: {instance: m5.large, taints: null}
            worker: {instance: "m5.large,m6a.large", taints: []}
            gpuL4:
              instance: [g6.xlarge, g6.2xlarge]
              taints:
                - nvidia.com/gpu=present:NoSchedule
                - spot:NoExecute
                - {key: team, value: 007, effect: PreferNoSchedule}
        """,
        "aws",
    )

    groups = config.amazon_web_services.node_groups
    assert {name: [(t.key, t.value, t.effect) for t in g.taints] for name, g in groups.items()} == {
        "general": [],
        "user": [("dedicated", "nebari", "NoSchedule")],
        "worker": [],
        "gpuL4": [
            ("nvidia.com/gpu", "present", "NoSchedule"),
            ("spot", None, "NoExecute"),
            ("team", "007", "PreferNoSchedule"),
        ],
    }
    assert groups["worker"].instance_types == ["m5.large", "m6a.large"]
    assert groups["gpuL4"].instance_types == ["g6.xlarge", "g6.2xlarge"]


@pytest.mark.parametrize(
    ("blocks", "provider"),
    [("existing:", "existing"), ("azure:\namazon_web_services: {region: us-west-2}", "aws")],
)
def test_provider_is_inferred_from_the_one_block(load, blocks, provider):
    config = load(f"project_name: demo\nnebari_version: 2025.10.1\n{blocks}", None)

    assert config.provider == provider


@pytest.mark.parametrize(
    ("version", "release"),
    [
        ("2024.7.1", "2025.10"),
        ("2024.7.1rc1", "2025.10"),
        ("2025.10", "2025.10"),
        ("2025.12.9", "2025.10"),
        ("2026.1.1.dev4+gabc123", "2026.3"),
        ("2026.3.1rc2", "2026.3"),
        ("2026.3.99", "2026.3"),
    ],
)
def test_version_picks_the_release(load, version, release):
    config = load(f"project_name: demo\nnebari_version: {version}\nexisting:", None)

    assert config.release == release
    assert config.theme.jupyterhub.version == f"v{version}"
    assert config.default_images.jupyterlab == "quay.io/nebari/nebari-jupyterlab:2025.10.1"


@pytest.mark.parametrize(
    ("version", "cause"),
    [
        ("2024.6.1", "older"),
        ("2026.4.1rc1", "of no release"),
        ("2027.2.1", "newer"),
        ("main", "not a version"),
        ("", "required"),
    ],
)
def test_version_with_no_release_says_what_to_write(check, version, cause):
    (error,) = check(f"project_name: demo\nnebari_version: {version}\nexisting:", None).errors

    assert (error.key, error.line) == ("nebari_version", 2)
    assert cause in error.message
    assert "write 2027.1.1" in error.message


def test_other_clouds_parse_with_their_own_node_defaults():
    head = {"project_name": "demo", "nebari_version": "2025.10.1"}

    gcp = Config.model_validate(head | {"google_cloud_platform": {"region": "r", "project": "p"}})
    azure = Config.model_validate(head | {"azure": {"region": "r", "storage_account_postfix": "a"}})

    assert gcp.google_cloud_platform.node_groups["general"].instance == "e2-standard-8"
    assert azure.revealed()["azure"]["node_groups"]["user"]["taints"] == [DEDICATED]


def test_ingress_overrides_are_typed_and_keep_their_hyphens(load):
    config = load(
        """
        ingress:
          terraform_overrides:
            load-balancer-annotations: {example.com/internal: true}
            traefik-image: {image: mirror.example.com:5000/traefik, tag: 2.10}
        """
    )

    assert config.ingress.terraform_overrides.traefik_image.tag == "2.10"
    assert config.revealed()["ingress"]["terraform_overrides"] == {
        "load-balancer-annotations": {"example.com/internal": "true"},
        "traefik-image": {"image": "mirror.example.com:5000/traefik", "tag": "2.10"},
    }


@pytest.mark.filterwarnings("error")
def test_null_lifts_one_limit_of_the_conda_worker(load):
    config = load("conda_store: {worker: {resources: {cpu_limit: null, cpu_guarantee: 0.5}}}")

    assert config.conda_store.worker.resources.model_dump() == {
        "cpu_limit": None,
        "cpu_guarantee": 0.5,
        "mem_limit": "6Gi",
        "mem_guarantee": "4Gi",
    }


def test_config_is_frozen(load):
    with pytest.raises(ValidationError, match="frozen"):
        load().storage.type = "efs"


def test_import_loads_no_sdk():
    code = "import sys, repot.config; print({'pulumi', 'boto3', 'kubernetes'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
