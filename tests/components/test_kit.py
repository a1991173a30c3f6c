import hashlib

import pulumi
import pytest

from repot.components.kit import (
    Chart,
    ChartArgs,
    ChartClaims,
    Component,
    DataVolume,
    DataVolumeArgs,
    Image,
    NfsShare,
    NfsShareArgs,
    OidcClient,
    OidcClientArgs,
    ScopedRole,
    config_map,
    renames,
    secret,
    terraform_json,
)
from repot.model import properties

CLAIM = "kubernetes:core/v1:PersistentVolumeClaim"
RELEASE = "kubernetes:helm.sh/v3:Release"


def volume(site, size="5Gi"):
    return DataVolumeArgs(site=site, claim_name="certs", size=size, holds="certificates")


def test_claim_keeps_its_name_is_protected_and_says_what_it_holds(declare, site):
    resources = declare(lambda: DataVolume("acme", volume(site, "1.5Ti")))

    claim = resources[CLAIM, "acme"]
    assert claim.inputs["metadata"]["name"] == "certs"
    assert claim.inputs["spec"]["resources"]["requests"] == {"storage": "1536Gi"}
    assert claim.protect
    assert resources["repot:kit:DataVolume", "acme"].outputs["holds"] == {
        f"{CLAIM}::acme": "certificates"
    }


def test_rename_becomes_an_alias_however_deep_the_resource_is(declare, site, monkeypatch):
    row = renames.Rename(type=CLAIM, name="acme", was=pulumi.Alias(name="certificates"))
    monkeypatch.setattr(renames, "RENAMES", [row])

    def program():
        outer = Component("test:index:Outer", "outer", None)
        DataVolume("acme", volume(site), outer.child())
        DataVolume("other", volume(site), outer.child())

    resources = declare(program)

    assert [alias["spec"]["name"] for alias in resources[CLAIM, "acme"].aliases] == ["certificates"]
    assert resources[CLAIM, "other"].aliases == []
    assert resources[CLAIM, "acme"].urn.endswith(
        f"test:index:Outer$repot:kit:DataVolume${CLAIM}::acme"
    )


def test_shared_claim_depends_on_its_volume_and_that_on_its_server(declare, site):
    def program():
        server = DataVolume("server", volume(site)).claim_name
        NfsShare(
            "home", NfsShareArgs(site=site, name="share", server=server, size="1Gi", holds="x")
        )

    resources = declare(program)

    shared = resources["kubernetes:core/v1:PersistentVolume", "home"]
    assert shared.urn in resources[CLAIM, "home"].dependencies
    assert resources[CLAIM, "server"].urn in shared.dependencies
    assert shared.inputs["spec"]["persistentVolumeReclaimPolicy"] == "Retain"


def chart(site, overrides):
    return ChartArgs(
        site=site,
        chart="redis",
        release_name="cache",
        values={"a": {"b": 1, "c": [1]}, "password": "ours"},
        overrides=overrides,
        enforced={"password": "enforced"},
        claims=ChartClaims(holds="a cache", shaped_by=["disk.enabled", "nameOverride"]),
    )


def test_overrides_merge_as_in_helm_and_are_secret_at_the_leaf(declare, site):
    overrides = {"a": {"c": [2], "d": None}, "password": "theirs"}

    values = declare(lambda: Chart("x", chart(site, overrides)))[RELEASE, "x"].inputs["values"]

    assert values == {"a": {"b": 1, "c": [properties.secret(2)], "d": None}, "password": "enforced"}


def test_only_a_value_that_shapes_a_claim_triggers_a_replacement(declare, site):
    cases = {
        "default": {},
        "harmless": {"disk": {"size": "9Gi"}},
        "dropped": {"disk": {"enabled": False}},
        "null": {"nameOverride": None},
    }

    resources = declare(lambda: [Chart(name, chart(site, each)) for name, each in cases.items()])

    triggers = {name: resources[RELEASE, name].replacement_trigger for name in cases}
    assert triggers == {
        "default": "{}",
        "harmless": "{}",
        "dropped": '{"disk.enabled":false}',
        "null": '{"nameOverride":null}',
    }


def test_files_have_terraforms_checksum_which_is_secret_if_their_content_is(declare, site):
    def program():
        owner = Component("test:index:Owner", "owner", None)
        pulumi.export("plain", config_map(owner, "plain", site, "plain", {"a": "<b>"}).checksum)
        pulumi.export(
            "hidden", secret(owner, "key", site, "key", {"a": pulumi.Output.secret("é")}).checksum
        )
        config_map(owner, "empty", site, "empty", {})

    resources = declare(program)

    assert resources.exports["plain"] == hashlib.sha256(rb'{"a":"\u003cb\u003e"}').hexdigest()
    assert properties.is_secret(resources.exports["hidden"])
    assert resources["kubernetes:core/v1:Secret", "owner-key"].plain["data"] == {"a": "w6k="}
    assert "data" not in resources["kubernetes:core/v1:ConfigMap", "owner-empty"].inputs


def test_client_roles_are_granted_without_taking_any_away(declare, realm):
    scoped = ScopedRole(description="d", attributes={"scopes": "read"}, groups=["analyst"])
    args = OidcClientArgs(
        realm=realm,
        client_id="app",
        redirect_paths=["/app"],
        group_roles={"admin": ["edit", "view"], "analyst": ["view"]},
        scoped_roles={"reader": scoped},
    )

    resources = declare(lambda: OidcClient("app", args))

    grants = [each.inputs for each in resources if each.type.endswith(":GroupRoles")]
    assert sorted((each["groupId"], each["roleIds"], each["exhaustive"]) for each in grants) == [
        ("admin-id", ["app-edit-id", "app-view-id"], False),
        ("analyst-id", ["app-reader-id"], False),
        ("analyst-id", ["app-view-id"], False),
    ]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"b": 2.0, "a": [1.5, None, True]}, '{"a":[1.5,null,true],"b":2}'),
        ("<a href='x'>&\u2028", r'''"\u003ca href='x'\u003e\u0026\u2028"'''),
        ("naïve\n", '"naïve\\n"'),
    ],
)
def test_json_has_terraforms_bytes(value, text):
    assert terraform_json(value) == text


@pytest.mark.parametrize(
    ("reference", "name", "tag"),
    [
        ("traefik:2.9.1", "traefik", "2.9.1"),
        ("bitnami/git", "bitnami/git", "latest"),
        ("example.com:5000/lab/hub:1", "example.com:5000/lab/hub", "1"),
        ("example.com:5000/hub", "example.com:5000/hub", "latest"),
    ],
)
def test_image_splits_at_its_tag_and_not_at_a_port(reference, name, tag):
    assert (Image(reference).name, Image(reference).tag) == (name, tag)
