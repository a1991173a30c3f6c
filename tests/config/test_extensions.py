"""Extensions, the mirror and the certificate's authority, as people write them."""

import json
import textwrap

import pytest

from tests.support import authority_pem

CHART = {"name": "a", "repository": "https://example.com", "chart": "a", "version": "1"}
CONTAINER = {"name": "a", "image": "example.com/a:1", "urlslug": "a"}
OWN = "certificate:\n  type: existing\n  secret_name: tls\n  ca_bundle: "
PEM = authority_pem()


@pytest.mark.parametrize(
    ("settings", "key", "cause"),
    [
        *(
            ({"tf_extensions": [CONTAINER | {"urlslug": slug}]}, "urlslug", "URL path")
            for slug in ("a`) || PathPrefix(`/", "a b", "$(id)", "../hub", "/a", "", "<b>", "a\n")
        ),
        ({"tf_extensions": [CONTAINER | {"urlslug": "hub"}]}, "urlslug", "platform itself"),
        ({"tf_extensions": [CONTAINER, CONTAINER | {"name": "b"}]}, "urlslug", "position 0"),
        ({"tf_extensions": [CONTAINER | {"name": "My App"}]}, "name", "lower-case"),
        ({"tf_extensions": [CONTAINER | {"logout": "logout"}]}, "logout", "/logout"),
        ({"helm_extensions": [CHART | {"name": "keycloak"}]}, "name", "platform's own"),
        ({"helm_extensions": [CHART | {"repository": "example.com"}]}, "repository", "https://"),
        (
            {"helm_extensions": [CHART, CHART | {"name": "b", "former_names": ["a"]}]},
            "former_names",
            "position 0",
        ),
        ({"registry_mirror": "https://mirror.example.com"}, "registry_mirror", "no https://"),
        ({"registry_mirror": "mirror"}, "registry_mirror", "host"),
        (
            {"domain": "example.com", "dns": {"auto_provision": True}},
            "auto_provision",
            "cloudflare",
        ),
        ({"mlflow": {"enabled": True}}, "mlflow", "unmanaged_plugins: [mlflow]"),
    ],
)
def test_setting_that_cannot_work_is_refused_with_its_cause(check, settings, key, cause):
    (error,) = check("\n".join(f"{k}: {json.dumps(v)}" for k, v in settings.items())).errors

    assert error.key.endswith(key)
    assert cause in error.message


def test_dns_challenge_takes_nebaris_variable_for_its_token(check, load):
    text = """
        domain: example.com
        certificate: {type: lets-encrypt, acme_email: a@example.com, acme_challenge_type: dns}
    """

    (error,) = check(text).errors
    config = load(text, environ={"CLOUDFLARE_TOKEN": "marker-token"})

    assert "CLOUDFLARE_TOKEN" in error.message
    assert config.dns.cloudflare_token.get_secret_value() == "marker-token"
    assert "marker-token" not in json.dumps(config.masked())


@pytest.mark.parametrize(
    "written",
    [
        "|\n" + textwrap.indent(PEM, "    "),
        ">\n" + textwrap.indent(PEM, "    "),
        json.dumps(f"subject=CN = Laboratory\n{PEM}\n".replace("\n", "\r\n")),
    ],
    ids=["literal", "folded", "windows with a comment"],
)
def test_bundle_is_the_same_however_it_was_pasted(load, written):
    assert load(OWN + written).certificate.ca_bundle == PEM


@pytest.mark.parametrize(
    ("text", "cause"),
    [("ca.pem", "file's name"), (PEM[:300], "whole"), (f"{PEM}BEGIN PRIVATE KEY", "private key")],
    ids=["path", "cut short", "key"],
)
def test_bundle_that_is_not_just_certificates_is_refused(check, text, cause):
    (error,) = check(OWN + json.dumps(text)).errors

    assert cause in error.message
