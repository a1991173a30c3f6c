import copy
from dataclasses import replace
from functools import cache

import pytest

from repot.errors import RepotError
from repot.migrate.consistency import deployed_settings, require_same
from repot.model import nebari
from repot.tfstate.resources import parse_state
from tests.recorded import files
from tests.support import edited

AWS, EXISTING = "aws-2025.10.1-whole", "existing-2025.10.1-defaults"
FIRST_STAGE = "aws-2025.10.1-state-store"
REGION = "amazon_web_services.region"
COMMON = {"project_name": "demo", "namespace": "dev", "nebari_version": "2025.10.1"}
ON_AWS = edited(COMMON, {"provider": "aws", REGION: "us-west-2", "storage.type": "efs"})
ON_EXISTING = edited(COMMON, {"provider": "existing", "storage.type": "nfs"})


@cache
def recorded(name, stage):
    return parse_state(stage, f"{name}/{stage}", files(name)[f"{stage}.tfstate"])


def stages(name, *numbers):
    return {
        stage: recorded(name, stage) for stage in nebari.NEBARI_STAGES if int(stage[:2]) in numbers
    }


def changed(states, address, edit):
    """The states, with `edit` applied to a copy of the attributes at the address."""

    def change(resource):
        if resource.address != address:
            return resource
        attributes = copy.deepcopy(resource.attributes)
        edit(attributes)
        return replace(resource, attributes=attributes)

    return {
        stage: replace(each, resources=list(map(change, each.resources)))
        for stage, each in states.items()
    }


def last_stage(text):
    return changed(
        stages(EXISTING, 8),
        "kubernetes_secret.nebari_yaml_secret",
        lambda it: it["data"].update({"nebari-config.yaml": text}),
    )


def first_stage(**settings):
    return changed(
        stages(FIRST_STAGE, 1),
        "terraform_data.nebari_config",
        lambda it: it["input"]["value"].update(settings),
    )


def refusal(settings, states):
    with pytest.raises(RepotError) as caught:
        require_same("config.yaml", settings, states)
    return str(caught.value)


@pytest.mark.parametrize(
    ("key", "value", "deployed"),
    [
        ("project_name", "other", "demo"),
        ("namespace", "prod", "dev"),
        ("provider", "existing", "aws"),
        (REGION, "eu-west-1", "us-west-2"),
        ("storage.type", "nfs", "efs"),
        ("nebari_version", "2025.6.1", "2025.10.1"),
    ],
)
def test_config_of_another_deployment_is_refused_by_key_and_state(key, value, deployed):
    message = refusal(edited(ON_AWS, {key: value}), stages(AWS, 2, 8))

    assert f"`{key}` is {value} in the config" in message
    assert f"in {AWS}/{nebari.EXTENSIONS} it is {deployed}." in message


@pytest.mark.parametrize(
    ("name", "number", "key", "value"),
    [
        (AWS, 2, "project_name", "other"),
        (AWS, 2, "namespace", "prod"),
        (AWS, 2, "provider", "existing"),
        (AWS, 2, "storage.type", "nfs"),
        (AWS, 4, REGION, "eu-west-1"),
        (EXISTING, 2, "provider", "aws"),
        (EXISTING, 4, "provider", "aws"),
        (EXISTING, 3, "namespace", "prod"),
        (EXISTING, 4, "namespace", "prod"),
        (EXISTING, 5, "namespace", "prod"),
        (EXISTING, 7, "namespace", "prod"),
        (EXISTING, 7, "storage.type", "efs"),
        (EXISTING, 5, "nebari_version", "2026.3.1"),
    ],
)
def test_resources_speak_where_there_is_no_copy_of_the_config(name, number, key, value):
    settings = ON_AWS if name == AWS else ON_EXISTING
    require_same("config.yaml", settings, stages(name, number))

    assert f"`{key}` is {value}" in refusal(edited(settings, {key: value}), stages(name, number))


def test_cluster_of_a_project_that_starts_with_aws_has_the_escaped_name():
    states = changed(
        stages(AWS, 2),
        "kubernetes.aws_eks_cluster.main",
        lambda it: it.update(arn=it["arn"].replace("demo-dev", "aawsome-dev")),
    )

    require_same("config.yaml", ON_AWS | {"project_name": "awsome"}, states)
    assert "aawsome-dev" in refusal(ON_AWS, states)


def test_release_candidate_counts_as_its_release():
    states = stages("existing-2026.3.1rc2-defaults", 5, 8)

    require_same("config.yaml", ON_EXISTING | {"nebari_version": "2026.3.1"}, states)
    assert "2026.3.1rc2" in refusal(ON_EXISTING, states)


def test_states_of_two_clusters_with_one_name_are_refused():
    message = refusal(ON_AWS, stages("aws-2025.10.1-custom", 2) | stages(AWS, 4))

    assert f"{nebari.INFRASTRUCTURE} and {AWS}/{nebari.INGRESS} name different EKS" in message


def test_states_of_two_realms_are_refused():
    states = stages("existing-2024.7.1-defaults", 6) | stages(EXISTING, 7)

    assert "different Keycloak realms" in refusal(ON_EXISTING, states)


def test_states_of_two_domains_are_refused():
    outputs = {"keycloak_credentials": {"url": "https://staging.example.com"}}
    keycloak = replace(recorded(EXISTING, nebari.KEYCLOAK), outputs=outputs)

    message = refusal(ON_EXISTING, {nebari.KEYCLOAK: keycloak} | stages(EXISTING, 7))

    assert "different domains" in message


@pytest.mark.parametrize(
    ("stale", "later"),
    [
        ({"nebari_version": "2025.6.1"}, 8),
        ({"project_name": "other", "nebari_version": "2025.6.1"}, 2),
    ],
)
def test_stale_first_stage_is_outvoted(stale, later):
    require_same("config.yaml", ON_AWS, first_stage(**stale) | stages(AWS, later))


def test_first_stage_counts_where_the_others_are_silent():
    message = refusal(ON_AWS, first_stage(nebari_version="2025.6.1") | stages(AWS, 2))

    assert f"in {FIRST_STAGE}/{nebari.STATE_STORE} it is 2025.6.1" in message
    assert "is stale" in message


def test_release_that_is_too_old_gets_the_route():
    states = last_stage("project_name: demo\nprovider: local\nnebari_version: 2023.1.1")

    message = refusal(ON_EXISTING, states)

    assert "adopts Nebari 2024.7.1 to 2026.3.1" in message
    assert "is from 2023.1.1" in message
    assert "`nebari upgrade -c config.yaml` and `nebari deploy -c config.yaml`" in message


def test_old_monitoring_chart_gives_away_a_release_that_is_too_old():
    states = changed(
        stages(EXISTING, 7),
        "monitoring.helm_release.prometheus-grafana",
        lambda it: it.update(version="30.1.0"),
    )

    assert "nebari upgrade" in refusal(ON_EXISTING, states)


def test_damaged_copy_of_the_config_is_refused_unquoted():
    message = refusal(ON_EXISTING, last_stage("password: [hunter2"))

    assert "holds no config" in message
    assert "hunter2" not in message


def test_deployed_settings_come_from_the_last_stage_before_the_first():
    first = first_stage(domain="stale.example.com")

    assert deployed_settings(first | stages(AWS, 8))["domain"] == "nebari.example.com"
    assert deployed_settings(first | stages(AWS, 2))["domain"] == "stale.example.com"


def test_there_are_no_deployed_settings_without_a_copy_of_this_deployments():
    assert deployed_settings(stages(AWS, 2)) is None
    assert deployed_settings(first_stage(project_name="other") | stages(AWS, 2)) is None
