import json
import traceback

import pytest

from repot.config import ConfigError, load_config

PASSWORD = "security.keycloak.initial_root_password"
VARIABLE = "NEBARI_SECRET__security__keycloak__initial_root_password"
WITH_SECRETS = """
    security:
      keycloak:
        initial_root_password: MARK-root
        overrides: {extraEnv: [MARK-keycloak, 7]}
      authentication: {type: GitHub, config: {client_id: public, client_secret: MARK-client}}
    conda_store:
      extra_config: token = "MARK-python"
      extra_settings: {CondaStore: {key: MARK-setting}}
    jupyterhub: {overrides: {a: MARK-hub}}
    jhub_apps: {enabled: true, overrides: {a: MARK-apps}}
    argo_workflows: {overrides: {a: MARK-argo}}
    monitoring: {overrides: {loki: {a: MARK-loki}}}
    jupyterlab:
      gallery_settings: {exhibits: [{git: "https://example.com/a", title: A, token: MARK-token}]}
      initial_repositories: [{code: "https://ada:MARK-git@example.com/a"}]
"""


@pytest.fixture
def config(load):
    return load(
        WITH_SECRETS,
        environ={"NEBARI_SECRET__existing__kube_context": "MARK-context"},
        secrets={"theme.jupyterhub.welcome": "MARK-welcome", "monitoring.minio_enabled": "false"},
    )


def test_masked_hides_every_secret_and_nothing_else(config):
    masked = config.masked()

    assert "MARK" not in json.dumps(masked)
    assert masked["security"]["keycloak"]["overrides"] == {"extraEnv": ["[secret]", "[secret]"]}
    assert masked["security"]["authentication"]["config"] == {
        "client_id": "public",
        "client_secret": "[secret]",
    }
    assert masked["jupyterlab"]["initial_repositories"] == [
        {"code": "https://[secret]@example.com/a"}
    ]


def test_revealed_has_every_secret_in_clear(config):
    revealed = config.revealed()

    assert json.dumps(revealed).count("MARK") == WITH_SECRETS.count("MARK") + 2
    assert revealed["security"]["keycloak"]["initial_root_password"] == "MARK-root"


def test_secret_texts_are_the_secret_keys_and_the_supplied_text(config):
    names = ["root", "client", "token", "git", "context", "welcome"]

    assert config.secret_texts() == {f"MARK-{name}" for name in names}


def test_no_repr_shows_a_secret(config):
    assert "MARK" not in f"{config!r} {config} {config.existing} {config.conda_store!r}"


def test_secrets_win_over_the_environment_and_that_over_the_file(load):
    def password(**sources):
        config = load("security: {keycloak: {initial_root_password: file}}", **sources)
        return config.security.keycloak.initial_root_password.get_secret_value()

    assert password(environ={VARIABLE: "variable"}) == "variable"
    assert password(environ={VARIABLE: "variable"}, secrets={PASSWORD: "pulumi"}) == "pulumi"


def test_process_environment_is_the_default(write, monkeypatch):
    monkeypatch.setenv("NEBARI_SECRET__namespace", "prod")

    assert load_config(write()).deployment_name == "demo-prod"


def test_supplied_values_fill_required_keys_lists_and_defaults(load):
    admins = [f"arn:aws:iam::123456789012:role/r{n}" for n in range(11)]
    prefix = "NEBARI_SECRET__amazon_web_services__"

    config = load(
        head="aws",
        environ={f"{prefix}cluster_admins__{n}": arn for n, arn in enumerate(admins)}
        | {f"{prefix}region": "eu-west-1", f"{prefix}node_groups__user__max_nodes": "9"},
        secrets={"environments.environment-dask.yaml.channels.0": "private"},
    )

    aws = config.amazon_web_services
    assert (aws.region, aws.cluster_admins) == ("eu-west-1", admins)
    assert [group.max_nodes for group in aws.node_groups.values()] == [1, 9, 5]
    assert config.environments["environment-dask.yaml"].channels == ["private"]


def test_supplied_value_does_not_reach_the_anchor_that_it_was_merged_from(load):
    config = load(
        "jupyterhub: {overrides: {a: &shared {key: file}, b: *shared}}",
        secrets={"jupyterhub.overrides.b.key": "supplied"},
    )

    assert config.jupyterhub.overrides == {"a": {"key": "file"}, "b": {"key": "supplied"}}


def test_sign_in_falls_back_on_nebaris_variables(load):
    environ = {"AUTH0_CLIENT_ID": "unused", "AUTH0_CLIENT_SECRET": "s", "AUTH0_DOMAIN": "lab"}

    config = load(
        "security: {authentication: {type: Auth0, config: {client_id: file}}}", environ=environ
    )

    assert config.revealed()["security"]["authentication"] == {
        "type": "Auth0",
        "config": {"client_id": "file", "client_secret": "s", "auth0_subdomain": "lab"},
    }


def test_missing_credential_names_its_variable_only(check):
    (error,) = check(
        "security: {authentication: {type: GitHub}}", environ={"GITHUB_CLIENT_SECRET": "MARK"}
    ).errors

    assert error.key == "security.authentication.config.client_id"
    assert "GITHUB_CLIENT_ID" in error.message
    assert "MARK" not in error.message


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        ("domain", "MARK!", "host name"),
        ("security__keycloak__root_password", "MARK", "did you mean initial_root_password"),
        ("project_name__a", "MARK", "single value"),
        ("profiles__jupyterlab__7__description", "MARK", "from 0 to 2"),
        (
            "amazon_web_services__cluster_admins__0",
            "arn:aws:sts::123456789012:assumed-role/MARK/ada",
            "role itself",
        ),
    ],
)
def test_wrong_variable_is_named_without_its_value(check, keys, value, cause):
    variable = f"NEBARI_SECRET__{keys}"

    report = check("amazon_web_services: {region: us-west-2}", "aws", environ={variable: value})

    (error,) = report.errors
    assert error.line is None
    assert variable in error.message
    assert cause in error.message
    assert "MARK" not in repr(report)


@pytest.mark.parametrize(
    "text",
    [
        "initial_root_password: *MARK",
        "initial_root_password: !MARK",
        "initial_root_password: !MARK!x",
        "initial_root_password: &MARK",
        "initial_root_password: @MARK",
        "initial_root_password: 'MARK",
        "initial_root_password: MARK: x",
        "initial_root_password: [MARK]",
        "initial_root_password: {MARK}",
        'initial_root_password: "MARK\\q"',
        "initial_root_password:MARK",
        "initial_root_password MARK: x",
        "{initial_root_password: abc,MARK}",
        "{initial_root_password: MARK, initial_root_password: MARK}",
    ],
)
def test_mistyped_password_is_refused_and_not_shown(load, text):
    with pytest.raises(ConfigError) as caught:
        load(f"security:\n  keycloak:\n    {text}\n")

    assert caught.value.problems[0].line in (5, 6)
    assert "MARK" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("key", "url"),
    [
        ("url", "postgres://ada:MARK@db.example.com/state"),
        ("url", "s3://KEY:MARK/slash@bucket"),
        ("url", "azblob://container?sv=1&sig=MARK"),
        ("secrets_provider", "hashivault://key?token=MARK"),
    ],
)
def test_credentials_in_a_state_url_are_refused(check, key, url):
    (error,) = check(f"state:\n  {key}: {url}").errors

    assert (error.key, error.line) == (f"state.{key}", 5)
    assert "holds credentials" in error.message
    assert "MARK" not in error.message


@pytest.mark.parametrize("url", ["s3://bucket/a?region=us-west-2", "file:///home/ada@lab/state"])
def test_state_url_without_credentials_is_kept(load, url):
    config = load(f"state:\n  url: {url}\n  secrets_provider: awskms://alias/repot")

    assert (config.state.url, config.state.secrets_provider) == (url, "awskms://alias/repot")
