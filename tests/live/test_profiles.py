"""The real KubeSpawner builds a pod from each profile, and the real API server judges it."""

import json
import random
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from kubernetes.client.exceptions import ConflictException
from kubernetes.utils import parse_quantity
from ruamel.yaml import YAML

from repot.config import validate_config
from repot.config.profile_checks import IN_SERVERS
from repot.engine.recorder import record
from repot.model.profile_settings import SERVER_SETTINGS
from tests.components import hub_stack
from tests.components.conftest import Deployed
from tests.config.test_profiles import GPU, GROUPS, SCRATCH, TOLERATED, TYPE, ZONE, server
from tests.support import ROOT, edited, example
from tools.sandbox.runtime import programs

pytestmark = [pytest.mark.live, pytest.mark.full]

SEED, PASSING = 1, 40
CHART_CONFIG = ROOT / "tools/sandbox/runtime/stand_ins/chart_config.py"
BASE = {"nebari_version": "2026.3.1", "amazon_web_services.node_groups": GROUPS}
# The cores, gigabytes and GPUs of each group's machine, from EC2's documents.
MACHINES = {
    "general": (8, 32, 0),
    "user": (4, 16, 0),
    "worker": (4, 16, 0),
    "himem": (16, 128, 0),
    "graphics": (4, 16, 1),
    "reserved": (2, 16, 0),
}
HOME = {"name": "home", "mountPath": "/home/ada", "subPath": "home/ada"}
WARM_UP = {"name": "warm-up", "image": "busybox:1.36"}
MOUNT = {"name": "scratch", "mountPath": "/scratch"}
# What people write in a profile or a choice, whether or not it can work.
FRAGMENTS = [
    *({"cpu_guarantee": it, "cpu_limit": "12"} for it in (0.5, "250m", 3, 4, 10, 14)),
    *({"mem_guarantee": it, "mem_limit": "200GB"} for it in ("512Mi", "8 GB", "12.5G", "100Gi")),
    *({"mem_limit": it} for it in ("2Gi", "1gb", 2**31, "512M")),
    *({"node_selector": {"dedicated": it}} for it in (*GROUPS, "none")),
    *({"node_selector": {TYPE: it["instance"]}} for it in GROUPS.values()),
    {"node_selector": {"eks.amazonaws.com/nodegroup": "himem"}},
    {"node_selector": {ZONE: "us-west-2a"}},
    {"node_selector": {"dedicated": "reserved"}, "tolerations": TOLERATED},
    {"node_selector": {"dedicated": "graphics"}, **GPU},
    GPU,
    {"volumes": [SCRATCH], "volume_mounts": [MOUNT]},
    {"volumes": [{"name": "cache", "empty_dir": {}}]},
    {"volumes": [], "volume_mounts": [], "init_containers": [], "tolerations": []},
    {"volumes": [SCRATCH | {"name": "home"}]},
    {"volume_mounts": [MOUNT]},
    {"volume_mounts": [{"name": "home", "mount_path": "/mine", "subPath": "x/{username}"}]},
    {
        "extra_pod_config": {"volumes": [SCRATCH]},
        "extra_container_config": {"volumeMounts": [MOUNT]},
    },
    {"extra_pod_config": {"volumes": None}, "extra_container_config": {"volumeMounts": None}},
    {"extra_container_config": {"volume_mounts": [{"name": "home", "mountPath": "/datasets"}]}},
    {"extra_pod_config": {"initContainers": [WARM_UP]}},
    {"init_containers": [WARM_UP]},
    {"init_containers": [WARM_UP | {"name": "firewall"}]},
    {"environment": {"THREADS": 4, "DEBUG": True}, "extra_labels": {"size": 1}},
    {"image": "example.com/lab:2"},
    {"nodeSelector": {"a": "b"}},
]
IN_CHART = {
    "extraFiles": {"pip": {"mountPath": "/etc/pip.conf", "stringData": "[global]"}},
    "storage": {
        "extraVolumes": [{"name": "refdata", "persistentVolumeClaim": {"claimName": "refdata"}}],
        "extraVolumeMounts": [{"name": "refdata", "mountPath": "/refdata"}],
    },
    "initContainers": [WARM_UP | {"name": "from-chart"}],
    "extraTolerations": [{"key": "site", "operator": "Exists"}],
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    def build(*cases):
        folder = tmp_path_factory.mktemp("hub")
        declared = (
            record(hub_stack.hub_program(folder, "aws", BASE | each), answers=Deployed())
            for each in cases
        )
        # As Helm gives them, with their keys sorted.
        values = json.dumps(list(map(hub_stack.values, declared)), sort_keys=True)
        command = [
            programs.hub() / "python",
            Path(__file__).with_name("build_pods.py"),
            CHART_CONFIG,
        ]
        return json.loads(subprocess.check_output(command, input=values, text=True))

    return build


def drawn(chance):
    def settings():
        chosen = chance.sample(FRAGMENTS, chance.choice([0, 1, 1, 2]))
        return {key: value for fragment in chosen for key, value in fragment.items()}

    options = {
        name: {choice: settings() for choice in ("one", "other")}
        for name in ("first", "second")[: chance.choice([0, 1, 1, 2])]
    }
    changes = {"profiles.jupyterlab": [server(settings(), **options)]}
    return changes | (
        {"jupyterhub.overrides.singleuser": IN_CHART} if chance.random() < 0.3 else {}
    )


def groups_that_take(spec):
    """Return the groups on whose nodes the scheduler could put the pod."""
    resources = spec["containers"][0]["resources"]
    asked = resources["limits"] | resources["requests"]
    needs = [parse_quantity(asked.get(it, 0)) for it in ("cpu", "memory", "nvidia.com/gpu")]
    taking = []
    for name, (cores, gigabytes, gpus) in MACHINES.items():
        labels = {"dedicated": name, "eks.amazonaws.com/nodegroup": name, ZONE: "us-west-2a"}
        labels[TYPE] = GROUPS[name]["instance"]
        taint = {"general": None, "reserved": "team"}.get(name, "dedicated")
        is_tolerated = taint in (None, *(each.get("key") for each in spec["tolerations"]))
        has_room = needs[0] < cores and needs[1] < gigabytes * 2**30 * 0.85 and needs[2] <= gpus
        if spec["nodeSelector"].items() <= labels.items() and is_tolerated and has_room:
            taking.append(name)
    return taking


def by_name(entries):
    return [each["name"] for each in entries]


def test_profile_that_passes_gives_a_pod_with_its_home_that_fits_and_is_admitted(
    build, core, tmp_path
):
    chance, path, passing, warned = random.Random(SEED), tmp_path / "nebari-config.yaml", [], 0
    while len(passing) < PASSING:
        changes = drawn(chance)
        YAML(typ="safe").dump(edited(example("aws"), BASE | changes), path)
        report = validate_config(path)
        if report.errors or report.warnings:
            warned += 1
        else:
            passing.append(changes)
    core.create_namespace({"metadata": {"name": "dev"}})
    with suppress(ConflictException):  # The cluster's controller may be quicker.
        core.create_namespaced_service_account("dev", {"metadata": {"name": "default"}})

    built = build(*passing)["pods"]

    assert warned > PASSING / 2
    assert sum(map(len, built)) > 2 * PASSING
    for changes, results in zip(passing, built, strict=True):
        for result in results:
            assert "error" not in result, (changes, result)
            spec = result["pod"]["spec"]
            assert HOME in spec["containers"][0]["volumeMounts"], changes
            assert {"name": "home", "persistentVolumeClaim": {"claimName": "homes"}} in spec[
                "volumes"
            ]
            assert spec["initContainers"][0]["securityContext"]["capabilities"]["add"], changes
            takers = groups_that_take(spec)
            assert takers, (changes, result["options"])
            assert "general" not in takers or "'dedicated': 'general'" in str(changes), changes
            # The API server takes a number as a quantity, and the Python client only text.
            for container in (*spec["initContainers"], *spec["containers"]):
                for amounts in container.get("resources", {}).values():
                    amounts.update({name: str(amount) for name, amount in amounts.items()})
            core.create_namespaced_pod(
                "dev", result["pod"], dry_run="All", field_validation="Strict"
            )


def test_chart_profile_and_each_choice_add_to_the_platforms_lists(build):
    data = {
        "extra_container_config": {"volumeMounts": [{"name": "home", "mountPath": "/datasets"}]}
    }
    profile = server(
        {"volumes": [SCRATCH], "volume_mounts": [MOUNT | {"subPath": "{username}"}]},
        data={"some": data},
        start={"warm": {"init_containers": [WARM_UP]}},
    )

    ((result, *_),) = build(
        {"profiles.jupyterlab": [profile], "jupyterhub.overrides.singleuser": IN_CHART}
    )["pods"]

    spec = result["pod"]["spec"]
    mounts = {each["mountPath"]: each for each in spec["containers"][0]["volumeMounts"]}
    assert mounts.keys() >= {"/home/ada", "/scratch", "/datasets", "/refdata", "/etc/pip.conf"}
    assert not mounts.keys() & {"/home/jovyan", "/home/shared"}
    assert mounts["/scratch"]["subPath"] == "ada"
    assert by_name(spec["initContainers"])[0] == "firewall"
    assert by_name(spec["initContainers"])[-2:] == ["warm-up", "from-chart"]
    assert [each["key"] for each in spec["tolerations"]] == ["dedicated", "site"]


def test_first_choice_in_the_file_is_the_default(build):
    profile = server(size={"small": {"cpu_limit": 2}, "huge": {"cpu_limit": 3}})

    ((result, *_),) = build({"profiles.jupyterlab": [profile]})["pods"]

    assert result["pod"]["spec"]["containers"][0]["resources"]["limits"]["cpu"] == 2


def test_validate_knows_kubespawners_settings_and_the_platforms_names(build):
    built = build(
        {
            "jupyterlab.initial_repositories": [{"a": "https://example.com/a.git"}],
            "profiles.jupyterlab": [server()],
        }
    )

    spec = built["pods"][0][0]["pod"]["spec"]
    # No config file can hold a function.
    in_python = {"options_form", "options_from_form", "apply_user_options", "get_pod_url"}
    settable = {it for it in built["settings"] if not it.endswith("_hook")} - in_python
    assert settable - {"profile_list"} == SERVER_SETTINGS.keys()
    assert set(by_name(spec["volumes"])) == set(IN_SERVERS.volumes)
    assert set(by_name(spec["initContainers"] + spec["containers"])) == set(IN_SERVERS.containers)
