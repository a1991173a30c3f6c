import asyncio
import json
from types import SimpleNamespace
from unittest import mock

import pytest

from repot.components.services.jupyterhub.pod.repot_hub import account, mounts, older_apps, profiles
from repot.model.conda_store import FILES_FOLDER

CUSTOM = {
    "argo-workflows-enabled": True,
    "conda-store-mount": "/home/conda",
    "conda-store-pvc": "environments",
    "default-conda-store-namespace": "nebari-git",
    "external-url": "nebari.example.com",
    "extra-mounts": {},
    "home-pvc": "homes",
    "init-images": {"shell": "mirror/busybox", "git": "mirror/git"},
    "initial-repositories": "[{'a/b': 'https://example.com/b.git'}]",
    "namespace": "dev",
    "shared-pvc": "homes",
    "skel-mount": {"name": "etc-skel"},
    "workflows-namespace": "dev-workflows",
}


def state(name="ada", **claims):
    return {"oauth_user": {"preferred_username": name, **claims}}


def mounted(settings):
    found = settings["extra_container_config"]["volumeMounts"]
    return [(mount["mountPath"], mount["name"], mount.get("subPath")) for mount in found]


@pytest.mark.parametrize(
    ("profile", "allowed"),
    [
        ({}, True),
        ({"access": "yaml", "users": ["ada"], "groups": None}, True),
        ({"access": "yaml", "users": None, "groups": ["other", "staff"]}, True),
        ({"access": "yaml", "users": ["staff"], "groups": ["ada"]}, False),
        ({"access": "yaml", "display_name": "Large"}, False),
        ({"access": "keycloak", "display_name": "Large"}, True),
        ({"access": "keycloak", "display_name": "Larg", "users": ["ada"]}, False),
        ({"access": "misspelt"}, False),
    ],
)
def test_who_may_use_a_profile(profile, allowed):
    assert profiles.may_use(profile, "ada", ["staff"], ["Large"]) is allowed


def test_groups_count_by_their_full_path_if_that_can_be_a_folder():
    groups = ["/a/lab", "/b/lab", "/x y", "/..", "/.", "/a:b", "/"]
    auth_state = {**state(groups=groups), profiles.MOUNTABLE_GROUPS: ["/a/lab", "/."]}

    user = profiles.signed_in_user(auth_state)

    assert (user.groups, user.shared_folders) == (["a--lab", "b--lab", "x y"], ["a--lab"])


@pytest.mark.parametrize(
    ("listed", "path", "matches"),
    [
        ("admin", "/admin", True),
        ("/admin", "/admin", True),
        ("admin", "/course/admin", False),
        ("/course/admin", "/course/admin", True),
        ("course/admin", "/course/admin", True),
        ("/physics/data", "/biology/data", False),
    ],
)
def test_a_profile_names_a_group_by_its_full_path(listed, path, matches):
    user = profiles.signed_in_user(state(groups=[path]))

    assert profiles.may_use({"access": "yaml", "groups": [listed]}, "x", user.groups, []) is matches


@pytest.mark.parametrize("name", ["a" * 64, "a." * 16, "é" * 11])
def test_a_name_that_no_label_can_hold_is_refused(name):
    with pytest.raises(profiles.Refusal, match="too long"):
        profiles.signed_in_user({"oauth_user": {"preferred_username": name}})


def test_a_single_granted_profile_is_not_matched_by_its_parts():
    user = profiles.signed_in_user(state(jupyterlab_profiles="Very Large"))

    assert user.granted_profiles == ["Very Large"]


@pytest.mark.parametrize("name", ["", ".", "..", "a/b", "a:b", "a\n"])
def test_a_name_that_is_not_one_folder_gets_no_server(name):
    with pytest.raises(ValueError, match="cannot have a home directory"):
        profiles.signed_in_user(state(name))


def test_a_user_whom_the_hub_forgot_is_told_to_sign_in_again():
    with pytest.raises(ValueError, match="Sign out, and in again"):
        profiles.signed_in_user(None)


def test_the_server_is_told_its_users_name():
    user = SimpleNamespace(get_auth_state=mock.AsyncMock(return_value=state("ada@example.com")))
    spawner = SimpleNamespace(user=user, environment={"A": "1"})

    asyncio.run(profiles.set_preferred_username(spawner))

    assert spawner.environment == {"A": "1", "PREFERRED_USERNAME": "ada@example.com"}


def test_lists_join_the_earlier_scalar_wins_and_tokens_go_on_top():
    layers = [
        {"uid": 1000, "pod": {"volumes": [1]}, "environment": {"HOME": "ours"}},
        {"uid": 0, "pod": {"volumes": [2]}, "environment": {"HOME": "x", "TOKEN": "x", "A": "1"}},
    ]

    completed = profiles.complete({"display_name": "P"}, layers, {"TOKEN": "ours"})

    assert completed["kubespawner_override"] == {
        "uid": 1000,
        "pod": {"volumes": [1, 2]},
        "environment": {"HOME": "ours", "TOKEN": "ours", "A": "1"},
    }


def test_editing_one_users_profile_leaves_the_configured_one_alone():
    configured = {"profile_options": {"image": {}}, "kubespawner_override": {"labels": {}}}

    completed = profiles.complete(configured, [configured["kubespawner_override"]], {})
    completed["profile_options"]["image"]["default"] = True
    completed["kubespawner_override"]["labels"]["user"] = "ada"

    assert configured == {"profile_options": {"image": {}}, "kubespawner_override": {"labels": {}}}


def test_a_server_and_its_init_containers_see_only_their_users_home():
    home, cloning = mounts.home(CUSTOM, "ada"), mounts.repositories(CUSTOM, "ada")
    containers = home["init_containers"] + cloning["init_containers"]

    assert mounted(home) == [("/home/ada", "home", "home/ada")]
    assert [each["volumeMounts"][0]["subPath"] for each in containers] == ["home/ada"] * 2
    assert [each["image"] for each in containers] == ["mirror/busybox", "mirror/git"]
    assert containers[1]["securityContext"].items() > {"runAsUser": 1000, "runAsGroup": 100}.items()


def test_with_nothing_to_prepare_there_is_no_init_container():
    assert mounts.shared(CUSTOM, [])["init_containers"] == []
    assert mounts.repositories({**CUSTOM, "initial-repositories": "[]"}, "ada") == {}


def test_shared_folders_use_the_home_volume_unless_they_have_a_claim_of_their_own():
    together = mounts.shared(CUSTOM, ["lab"])
    apart = mounts.shared({**CUSTOM, "shared-pvc": "other"}, ["lab"])

    assert mounted(together) == [("/shared/lab", "home", "shared/lab")]
    assert together["extra_pod_config"]["volumes"] == []
    assert together["init_containers"][0]["command"] == ["chmod", "777", "/mnt/shared/lab"]
    assert mounted(apart) == [("/shared/lab", "shared", "shared/lab")]
    assert apart["extra_pod_config"]["volumes"][0]["persistentVolumeClaim"]["claimName"] == "other"


def test_each_conda_namespace_is_mounted_and_searched_once():
    groups, expected = ["admin", "global", "lab"], ["admin", "nebari-git", "global", "lab"]
    hook = account.identity(CUSTOM, "admin", groups)["lifecycle_hooks"]["postStart"]["exec"]

    assert mounted(mounts.conda_store(CUSTOM, "admin", groups)) == [
        (f"/home/conda/{name}", "conda-store", name) for name in expected
    ]
    condarc = json.dumps({"envs_dirs": [f"/home/conda/{name}/envs" for name in expected]})
    assert condarc in hook["command"]


def test_no_name_leads_to_conda_stores_private_folder():
    user = profiles.signed_in_user(state(groups=[f"/{FILES_FOLDER}", f"/lab/../{FILES_FOLDER}"]))
    volumes = mounted(mounts.conda_store(CUSTOM, user.name, user.groups))

    assert [sub_path for *_, sub_path in volumes] == ["ada", "nebari-git", "global"]
    with pytest.raises(profiles.Refusal, match="cannot have a home directory"):
        profiles.signed_in_user(state(FILES_FOLDER))


def test_one_source_can_be_mounted_in_two_folders():
    data = {"name": "data", "kind": "persistentvolumeclaim"}

    settings = mounts.extra({"extra-mounts": {"/a": data, "/b": data}})

    assert mounted(settings) == [("/a", "data", None), ("/b", "data", None)]
    assert settings["extra_pod_config"]["volumes"] == [
        {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
    ]


@pytest.mark.parametrize(
    ("groups", "role"),
    [
        (["analyst"], "viewer"),
        (["analyst", "developer"], "developer"),
        (["developer", "admin", "analyst"], "admin"),
    ],
)
def test_a_server_gets_the_argo_token_of_the_highest_group(groups, role):
    token = account.argo_environment(CUSTOM, groups)["HERA_TOKEN"]["valueFrom"]["secretKeyRef"]

    assert token == {"name": f"argo-{role}.service-account-token", "key": "token"}


def test_there_is_no_argo_token_for_other_groups_or_with_argo_off():
    assert account.argo_environment(CUSTOM, ["users"]) == {}
    assert account.argo_environment({**CUSTOM, "argo-workflows-enabled": False}, ["admin"]) == {}


def test_the_launcher_links_to_argo_and_monitoring_when_they_are_installed():
    urls = [link["info"]["url"] for link in older_apps.links(CUSTOM, ["monitoring"])]

    assert urls == ["/argo", "/auth/admin/nebari/console/", "/conda-store", "/monitoring"]


def test_user_with_no_profile_is_refused_and_told_why():
    with pytest.raises(profiles.Refusal) as raised:
        profiles.offered([None, None])

    assert "No profile" in raised.value.jupyterhub_message
