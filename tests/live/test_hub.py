"""The hub's code, on the real libraries of Nebari's image and of JupyterHub's own."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from kubernetes.client.exceptions import ApiException, ConflictException

from repot.config.jupyter import HubTheme
from repot.engine.recorder import record
from tests.components import hub_stack
from tests.components.conftest import Deployed
from tests.config.test_profiles import SCRATCH, server
from tests.live.test_profiles import CHART_CONFIG
from tools.sandbox.runtime import programs

pytestmark = [pytest.mark.live, pytest.mark.full]

OLDER, CURRENT = "2026.3.1", "2027.1.1"
CHARTS = {OLDER: "4.2.0", CURRENT: "4.4.0"}
BY_NAME = {"name": "scratch", "mountPath": "/scratch", "subPath": "scratch/{username}"}
SERVERS = {
    "jupyterlab.initial_repositories": [{"a": "https://example.com/a.git"}],
    "profiles.jupyterlab": [server({"volumes": [SCRATCH], "volume_mounts": [BY_NAME]})],
}


@pytest.fixture
def values(tmp_path):
    def declare(version, changes):
        program = hub_stack.hub_program(tmp_path, "aws", {"nebari_version": version, **changes})
        declared = hub_stack.values(record(program, answers=Deployed()))
        return {**declared, "Chart": {"Version": CHARTS[version]}}

    return declare


def run(version, script, given, *arguments):
    python = (programs.stock_hub() if version == CURRENT else programs.hub()) / "python"
    command = [python, Path(__file__).with_name(script), CHART_CONFIG, *arguments]
    return json.loads(subprocess.check_output(command, input=json.dumps(given), text=True))


def pod_of(version, given, user="ada"):
    ((result,),) = run(version, "build_pods.py", [given], user)["pods"]
    assert "error" not in result, result
    return result["pod"]


@pytest.mark.parametrize("version", [OLDER, CURRENT])
def test_users_get_their_roles_and_keep_them_through_a_refresh(values, version):
    found = run(version, "ask_hub.py", values(version, {}), "roles")

    for name, roles in (
        ("developer", ["sharing", "user"]),
        ("admin", ["admin", "sharing", "user"]),
    ):
        # OAuthenticator 16 has nothing to refresh.
        refreshed = roles if version == CURRENT else True
        assert found["roles"][name] == {"at sign-in": roles, "after a refresh": refreshed}
    assert found["roles"]["outsider"] == {"at sign-in": None}
    assert (found["refresh_seconds"] == 0) is (version == CURRENT)


def test_every_key_of_the_theme_reaches_the_page_and_only_the_welcome_is_html(values):
    keys = [key for key in HubTheme.model_fields if key != "display_version"]
    theme = {key: f"mark{number:02}" for number, key in enumerate(keys)}
    markup = {
        key: f"{theme[key]}<i>{{{{ 6 * 7 }}}}"
        for key in ("hub_title", "hub_subtitle", "version", "welcome")
    }
    given = values(CURRENT, {"theme.jupyterhub": theme | markup})

    login = run(CURRENT, "ask_hub.py", given, "pages")["login"]
    given["custom"]["theme"]["display_version"] = "False"
    error = run(CURRENT, "ask_hub.py", given, "pages")["error"]

    assert [key for key in keys if theme[key] not in login] == []
    assert [key for key in markup if markup[key] in login] == ["welcome"]
    assert f"<h1>{theme['hub_title']}&lt;i&gt;{{{{ 6 * 7 }}}}</h1>" in login
    assert theme["navbar_color"] in error
    assert theme["version"] not in error


def test_the_upgrade_moves_no_folder_and_renames_no_pod(values):
    def places(version):
        pod = pod_of(version, values(version, SERVERS), "ann-lee@example.com")
        mounts = pod["spec"]["containers"][0]["volumeMounts"]
        kept = [each for each in mounts if each["name"] in ("home", "conda-store", "scratch")]
        return pod["metadata"]["name"], {each["mountPath"]: each["subPath"] for each in kept}

    name, folders = places(CURRENT)

    assert (name, folders) == places(OLDER)
    assert folders["/home/ann-lee@example.com"] == "home/ann-lee@example.com"
    assert folders["/scratch"] == "scratch/ann-2dlee-40example-2ecom"


def test_only_the_init_containers_that_need_root_keep_a_server_from_restricted(values, core):
    pod, namespace = pod_of(CURRENT, values(CURRENT, SERVERS)), "restricted-servers"
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    core.create_namespace({"metadata": {"name": namespace, "labels": labels}})
    with suppress(ConflictException):  # The cluster's controller may be quicker.
        core.create_namespaced_service_account(namespace, {"metadata": {"name": "default"}})
    del pod["spec"]["containers"][0]["resources"]  # The Python client takes no number in these.
    pod["spec"].pop("priorityClassName", None)

    with pytest.raises(ApiException, match="violates PodSecurity"):
        core.create_namespaced_pod(namespace, pod, dry_run="All")
    *as_root, git = pod["spec"]["initContainers"]
    pod["spec"]["initContainers"] = [git]
    core.create_namespaced_pod(namespace, pod, dry_run="All", field_validation="Strict")

    assert {each["name"]: each["securityContext"]["capabilities"]["add"] for each in as_root} == {
        "firewall": ["NET_ADMIN", "NET_RAW"],
        "initialize-home-mount": ["DAC_OVERRIDE", "FOWNER"],
        "initialize-shared-mounts": ["DAC_OVERRIDE", "FOWNER"],
        "initialize-conda-store-mounts": ["DAC_OVERRIDE", "FOWNER"],
    }
