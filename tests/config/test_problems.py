import json

import pytest

from repot.config import ConfigError, Report

AWS = "amazon_web_services"
GROUP = f"{AWS}.node_groups.user"
OVERRIDES = "ingress.terraform_overrides"
ROLE = "arn:aws:iam::123456789012:role/ops"
PROFILE = {"display_name": "One", "description": "One"}


@pytest.fixture
def check_keys(check):
    """Checks a sound AWS config with some dotted keys changed."""

    def check_keys(changes):
        groups = {name: {"instance": "m5.2xlarge"} for name in ("general", "user", "worker")}
        data = {
            "project_name": "demo",
            "nebari_version": "2025.10.1",
            "provider": "aws",
            AWS: {"region": "us-west-2", "node_groups": groups},
        }
        for key, value in changes.items():
            *outer, last = key.split(".")
            block = data
            for name in outer:
                block = block.setdefault(name, {})
            block[last] = value
        return check(json.dumps(data), None)

    return check_keys


def test_errors_of_every_kind_come_at_once_in_line_order(load):
    with pytest.raises(ConfigError) as caught:
        load(
            """
            namespace: dev2
            amazon_web_services:
              regoin: us-west-2
              node_groups:
                general: {instance: m5.large, min_nodes: 2}
            dns:
              auto_provision: true
            certificate:
              type: existing
            domain: a.example.com
            domain: b.example.com
            """,
            "aws",
        )

    assert [(problem.line, problem.key) for problem in caught.value.problems] == [
        (4, "namespace"),
        (5, f"{AWS}.region"),
        (6, f"{AWS}.regoin"),
        (8, f"{AWS}.node_groups.general.max_nodes"),
        (10, "dns.auto_provision"),
        (11, "certificate.secret_name"),
        (14, "domain"),
    ]


def test_wrong_key_causes_no_second_complaint(check):
    report = check("certificate: {type: exsting, secret_name: tls}")

    assert [error.key for error in report.errors] == ["certificate.type"]
    assert report.warnings == []


@pytest.mark.parametrize(
    ("key", "value", "remedy"),
    [
        ("conda_store.extra-settings", {}, "did you mean extra_settings?"),
        ("security.authentication.type", "github", "did you mean GitHub?"),
        (f"{OVERRIDES}.load_balancer_ip", "203.0.113.7", "did you mean load-balancer-ip?"),
        ("conda_store.max_workers", 2, "indent it under worker"),
        ("storage.domain", "example.com", "one level up"),
        ("some_plugin", {}, "unmanaged_plugins"),
        ("domain", "https://example.com", "no https://"),
        ("domain", "a.com`) || Host(`b.com", "host name"),
        ("domain", "example.com\n", "host name"),
        ("domain", "hub.${ZONE}", "unfilled"),
        ("security.keycloak.initial_root_password", "${PASSWORD}", "unfilled"),
        ("security.keycloak.initial_root_password", "", "blank"),
        ("project_name", "a-name-of-17-char", "3 to 16"),
        ("namespace", "Dev", "lower-case"),
        ("storage.conda_store", "200GB", "200Gi"),
        ("storage.shared_filesystem", 200, "with its unit"),
        ("storage.shared_filesystem", "0Gi", "above zero"),
        ("storage", "nfs", "block"),
        ("monitoring.enabled", "maybe", "true or false"),
        ("default_images.jupyterlab", "quay.io/org/lab", "with its tag"),
        ("jupyterlab.preferred_dir", 'a"; import os', "no quote"),
        ("conda_store.extra_settings", {"CondaStore": "a = []"}, "extra_config"),
        ("state.url", "my-bucket", "s3://bucket"),
        (f"{AWS}.node_groups", {"general": {"instance": "m5.large"}}, "add user and worker"),
        (f"{AWS}.node_groups.big gpu", {"instance": "m5.large"}, "this name must be"),
        (f"{AWS}.availability_zones", ["us-east-1a", "us-east-1b"], "another region"),
        (f"{AWS}.vpc_cidr_block", "10.10.0.1/16", "first address"),
        (f"{AWS}.cluster_admins", [ROLE, ROLE], "positions 0 and 1"),
        (f"{AWS}.cluster_admins", ROLE, "must be a list"),
        (f"{GROUP}.max_nodes", 0, "at least 1"),
        (f"{GROUP}.min_nodes", True, "whole number"),
    ],
)
def test_wrong_value_is_refused_with_its_remedy(check_keys, key, value, remedy):
    (error,) = check_keys({key: value}).errors

    assert error.key == key
    assert remedy in error.message


@pytest.mark.parametrize(
    ("changes", "key", "remedy"),
    [
        (
            {f"{AWS}.cluster_admins": ["arn:aws:sts::123456789012:assumed-role/ops/ada"]},
            f"{AWS}.cluster_admins.0",
            f"write {ROLE},",
        ),
        (
            {f"{AWS}.cluster_admins": [ROLE, "arn:aws:iam::123456789012:group/ops"]},
            f"{AWS}.cluster_admins.1",
            "role's or user's",
        ),
        ({f"{GROUP}.taints": ["gpu"]}, f"{GROUP}.taints.0", "key=value:Effect"),
        ({f"{GROUP}.taints": ["a=b:noschedule"]}, f"{GROUP}.taints.0.effect", "mean NoSchedule"),
        ({"environments.a/b": {"name": "a", "dependencies": []}}, "environments.a/b", "file name"),
        (
            {"jupyterlab.initial_repositories": [{"code": "https://example.com/a;id"}]},
            "jupyterlab.initial_repositories.0.code",
            "shell character",
        ),
        (
            {"jupyterlab.initial_repositories": [{"../ada": "https://example.com/a"}]},
            "jupyterlab.initial_repositories.0.../ada",
            "within the home directory",
        ),
        (
            {"profiles.jupyterlab": [PROFILE, PROFILE | {"display_name": "Two", "users": ["ada"]}]},
            "profiles.jupyterlab.1.users",
            "access: yaml",
        ),
        (
            {"certificate.type": "lets-encrypt", "domain": "example.com"},
            "certificate.acme_email",
            "required",
        ),
        (
            {"security.authentication.config": {"client_id": "a", "client_secret": "b"}},
            "security.authentication.type",
            "GitHub or Auth0",
        ),
        ({"provider": None, "existing.kube_context": "a"}, "provider", f"existing and {AWS}"),
        ({"provider": None, AWS: None, "existing": None}, "provider", "is required"),
        ({AWS: None}, f"{AWS}.region", "is required"),
    ],
)
def test_error_names_the_exact_key(check_keys, changes, key, remedy):
    (error,) = check_keys(changes).errors

    assert error.key == key
    assert remedy in error.message


@pytest.mark.parametrize(
    ("key", "value", "others"),
    [
        ("terraform_state.type", "existing", {}),
        ("terraform_state.backend", "s3", {}),
        ("terraform_state.config", {"bucket": "b"}, {}),
        ("storage.type", "cephfs", {"provider": "local"}),
        ("storage.type", "efs", {"provider": "existing"}),
        (f"{GROUP}.permissions_boundary", "arn:aws:iam::123456789012:policy/b", {}),
        ("conda_store.object_storage", "1Ti", {}),
        ("security.keycloak.themes.branch", "blue", {"nebari_version": "2026.3.1"}),
        (f"{OVERRIDES}.acme-email", "ada@example.com", {}),
    ],
)
def test_key_that_would_have_no_effect_is_refused_by_name(check_keys, key, value, others):
    (error,) = check_keys({key: value} | others).errors

    assert error.key == key
    assert "this version of repot cannot deploy" in error.message


def test_every_default_may_be_written_out(load, check):
    written_out = load(f"{AWS}: {{region: us-west-2}}", "aws").revealed()

    assert check(json.dumps(written_out), None) == Report()


def test_supported_neighbours_of_refused_keys_pass(check_keys):
    report = check_keys(
        {
            "terraform_state.type": "local",
            "storage.type": "nfs",
            "security.keycloak.themes": {"enabled": True, "repository": "https://example.com/t"},
            f"{OVERRIDES}.additional-arguments": ["--log.level=DEBUG"],
            f"{GROUP}.launch_template": None,
            f"{AWS}.cluster_admins": [ROLE, "arn:aws-us-gov:iam::123456789012:user/team/ada"],
        }
    )

    assert report == Report()


@pytest.mark.parametrize(
    ("key", "value", "others"),
    [
        ("existing", {"kube_context": "a"}, {}),
        ("certificate.secret_name", "tls", {}),
        ("ci_cd", {"type": "github-actions", "commit_render": False}, {}),
        ("dns.provider", "cloudflare", {}),
        ("dns.cloudflare_token", "token", {}),
        ("certificate.acme_challenge_type", "dns", {}),
        ("ceph.storage_class_name", "fast", {}),
        ("external_container_reg.secret_access_key", "key", {}),
        ("monitoring.healthchecks.kuberhealthy_helm_version", "104", {}),
        ("argo_workflows.overrides", {"a": 1}, {"argo_workflows.enabled": False}),
        ("monitoring.overrides.loki", {"a": 1}, {"monitoring.enabled": False}),
        ("jhub_apps.overrides", {"a": 1}, {}),
        (f"{AWS}.availability_zones", ["us-west-2c"], {}),
        (f"{AWS}.existing_security_group_id", "sg-1", {}),
        (f"{AWS}.existing_subnet_ids", ["subnet-1", "subnet-2"], {}),
        (
            f"{AWS}.eks_public_access_cidrs",
            ["10.0.0.0/8"],
            {f"{AWS}.eks_endpoint_access": "private"},
        ),
        ("terraform_state.type", "local", {"state.url": "s3://bucket"}),
    ],
)
def test_key_that_another_leaves_idle_gets_a_warning(check_keys, key, value, others):
    report = check_keys({key: value} | others)

    assert report.errors == []
    assert [warning.key for warning in report.warnings] == [key]
    assert "has no effect" in report.warnings[0].message


def test_what_yaml_would_silently_misread_gets_a_warning(check):
    report = check(
        """
        theme:
          jupyterhub:
            navbar_color: #112233
        jupyterhub:
          overrides: {hub: {image: {tag: 4.10}}}
        profiles:
          dask_worker:
            big: {worker_cores: 1, worker_cores_limit: 1.50, worker_memory: 1G,
                  worker_memory_limit: 1G, worker_thread: 4}
        """
    )

    assert report.errors == []
    assert [(warning.line, warning.key) for warning in report.warnings] == [
        (6, "theme.jupyterhub.navbar_color"),
        (8, "jupyterhub.overrides.hub.image.tag"),
        (12, "profiles.dask_worker.big.worker_thread"),
    ]
