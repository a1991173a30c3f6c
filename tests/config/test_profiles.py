"""Profiles are judged as KubeSpawner, Dask Gateway and Kubernetes will judge them."""

from pathlib import Path

import pytest

from repot.config import load_config, validate_config
from repot.config.profile_checks import profile_findings
from repot.config.profile_values import dask_profiles, server_profiles
from repot.deployment.digests import config_digest
from repot.model.machines import Machine

SIZES = {"cpu_limit": 1, "cpu_guarantee": 1, "mem_limit": "1G", "mem_guarantee": "1G"}
WORKER = {"worker_cores": 1, "worker_cores_limit": 1, "worker_memory": "2G"}
WORKER |= {"worker_memory_limit": "2G"}
TYPE, ZONE = "node.kubernetes.io/instance-type", "topology.kubernetes.io/zone"
GROUPS = {
    "general": {"instance": "m5.2xlarge"},
    "user": {"instance": "m5.xlarge"},
    "worker": {"instance": "m5.xlarge"},
    "himem": {"instance": "r5.4xlarge"},
    "graphics": {"instance": "g4dn.xlarge", "gpu": True},
    "reserved": {"instance": "r5.large", "taints": ["team=geo:NoSchedule"]},
}
TOLERATED = [{"key": "team", "operator": "Equal", "value": "geo"}]
GPU = {"extra_resource_limits": {"nvidia.com/gpu": 1}}
SCRATCH = {"name": "scratch", "emptyDir": {}}


def server(settings=None, name="A", **options):
    choices = {
        option: {
            "display_name": option,
            "choices": {k: {"display_name": k, "kubespawner_override": v} for k, v in it.items()},
        }
        for option, it in options.items()
    }
    own = {"kubespawner_override": SIZES | (settings or {}), "profile_options": choices}
    return {"display_name": name, "description": "", **own}


@pytest.fixture
def config_with(write_config):
    def config_with(*servers, workers=None, **more):
        profiles = {"jupyterlab": list(servers), "dask_worker": workers or {}}
        changes = {"amazon_web_services.node_groups": GROUPS, "profiles": profiles, **more}
        return load_config(write_config("aws", changes))

    return config_with


def outcomes(config, **options):
    """Return the last key of each finding, whether it stops a new profile, and its message."""
    found = profile_findings(config, **options)
    return [(it.path[-1], it.is_error_if_new, it.message) for it in found]


@pytest.mark.parametrize(
    ("settings", "key", "is_error", "said"),
    [
        ({"cpu_guarantee": 2}, "cpu_guarantee", True, "above its limit, `cpu_limit`"),
        ({"mem_guarantee": "1025Mi"}, "mem_guarantee", True, "above its limit, `mem_limit`"),
        ({"mem_guarantee": 8, "mem_limit": 8}, "mem_limit", True, "add a unit"),
        ({"cpu_guarantee": 4, "cpu_limit": 4}, "cpu_guarantee", True, "user (m5.xlarge)"),
        ({"mem_guarantee": "14G", "mem_limit": "16G"}, "mem_guarantee", False, "may not fit"),
        (GPU, "nvidia.com/gpu", True, "more GPUs"),
        ({"extra_resource_guarantees": {"a.io/b": 1}}, "a.io/b", True, "an equal limit"),
        ({"nodeSelector": {"a": "b"}}, "nodeSelector", True, "did you mean node_selector?"),
        ({"imgae": "a:1"}, "imgae", False, "did you mean image?"),
        ({"tolerations": {"key": "a"}}, "tolerations", True, "must be a list"),
        ({"tolerations": [{"key": "a", "effect": "No"}]}, 0, True, "NoSchedule"),
        ({"uid": 1001}, "uid", False, "has no effect"),
        ({"lifecycle_hooks": {"postStart": {}}}, "postStart", False, "has no effect"),
        ({"volumes": [SCRATCH | {"name": "home"}]}, "name", True, "the platform's own volume"),
        ({"volumes": [SCRATCH | {"name": "My_Data"}]}, 0, True, "lower-case"),
        ({"volume_mounts": [{"name": "data", "mountPath": "/d"}]}, 0, True, "of no volume"),
        (
            {"volume_mounts": [{"name": "home", "mountPath": "/etc/dask/"}]},
            0,
            True,
            "another mount",
        ),
        ({"init_containers": [{"name": "warm"}]}, 0, True, "needs an `image`"),
        ({"extra_pod_config": {"containers": []}}, "containers", True, "`extra_containers`"),
        ({"node_selector": {"dedicated": "g4dn.xlarge"}}, "dedicated", True, "mean graphics?"),
        ({"node_selector": {"dedicated": "grafics"}}, "dedicated", True, "mean graphics?"),
        ({"node_selector": {TYPE: "p3"}}, TYPE, True, "use g4dn.xlarge or"),
        ({"node_selector": {TYPE: "m5.2xlarge"}}, "node_selector", True, "`dedicated: general`"),
        ({"node_selector": {ZONE: "us-west-2d"}}, ZONE, True, "us-west-2a or us-west-2b"),
        ({"node_selector": {"dedicated": "reserved"}}, "node_selector", True, "the taint team"),
        ({"node_selector": {"disk": "fast"}}, "disk", False, "gives to no node"),
    ],
)
def test_faulty_setting_is_named(config_with, settings, key, is_error, said):
    ((found_key, stops, message),) = outcomes(config_with(server(settings)))

    assert (found_key, stops) == (key, is_error)
    assert said in message


@pytest.mark.parametrize(
    "settings",
    [
        {"cpu_guarantee": "500m", "mem_guarantee": "512MB", "mem_limit": "8Gi"},
        {"cpu_guarantee": 3, "cpu_limit": 0},
        {"node_selector": {"dedicated": "reserved"}, "tolerations": TOLERATED},
        {"node_selector": {TYPE: "r5.4xlarge"}, "mem_guarantee": "100G", "mem_limit": "120G"},
        {"node_selector": {"eks.amazonaws.com/nodegroup": "graphics"}, **GPU},
        {"node_selector": {"dedicated": None, "made": "by-hand"}, **GPU},
        {"volumes": [SCRATCH], "volume_mounts": [{"name": "scratch", "mount_path": "/scratch"}]},
    ],
)
def test_sound_settings_pass(config_with, settings):
    assert outcomes(config_with(server(settings))) == []


@pytest.mark.parametrize(
    ("selector", "group"),
    [
        ({TYPE: "r5.4xlarge"}, "himem"),
        ({"eks.amazonaws.com/nodegroup": "himem"}, "himem"),
        ({TYPE: "m5.xlarge"}, "user"),
        ({"eks.amazonaws.com/nodegroup": "general"}, "general"),
        ({TYPE: "m5.2xlarge"}, None),
        ({ZONE: "us-west-2a"}, None),
    ],
)
def test_selector_takes_the_default_one_along_and_reaches_general_only_by_name(
    config_with, selector, group
):
    (profile,) = server_profiles(config_with(server({"node_selector": selector})))

    assert profile["kubespawner_override"]["node_selector"].get("dedicated") == group


def test_dask_selector_that_only_narrows_stays_on_the_workers(config_with):
    def selected(selector):
        pod = {"worker_extra_pod_config": {"nodeSelector": selector}}
        profiles = dask_profiles(config_with(workers={"A": WORKER | pod}))
        return profiles["A"]["worker_extra_pod_config"]["nodeSelector"]

    assert selected({ZONE: "us-west-2a"}) == {"dedicated": "worker", ZONE: "us-west-2a"}
    assert selected({TYPE: "r5.4xlarge"})["dedicated"] == "himem"
    assert selected({"made": "by-hand"}) == {"made": "by-hand"}


def test_amounts_and_variables_are_given_as_the_programs_read_them(config_with):
    choice = {"mem_limit": "12GB", "cpu_limit": "1500m", "environment": {"N": 4, "ON": True}}
    config = config_with(
        server({"mem_limit": "8Gi", "mem_guarantee": 10**9}, size={"roomy": choice}),
        workers={"A": WORKER | {"worker_memory": "2Gi", "scheduler_memory": "512 mb"}},
    )

    (profile,) = server_profiles(config)

    own, worker = profile["kubespawner_override"], dask_profiles(config)["A"]
    assert (own["mem_limit"], own["mem_guarantee"]) == ("8G", 10**9)
    assert profile["profile_options"]["size"]["choices"]["roomy"]["kubespawner_override"] == {
        "mem_limit": "12G",
        "cpu_limit": 1.5,
        "environment": {"N": "4", "ON": "true"},
    }
    assert (worker["worker_memory"], worker["scheduler_memory"]) == ("2G", "512M")


def test_choice_is_an_error_only_if_it_starts_in_no_combination(config_with):
    size = {"small": {}, "large": {"mem_guarantee": "64G", "mem_limit": "64G"}}
    node = {"usual": {}, "himem": {"node_selector": {"dedicated": "himem"}}}

    assert [it[:2] for it in outcomes(config_with(server(size=size)))] == [("mem_guarantee", True)]
    assert [it[1] for it in outcomes(config_with(server(size=size, node=node)))] == [False]


def test_many_choices_are_each_still_tried(config_with):
    options = {f"o{n}": {"a": {}, "b": {}, "c": {}} for n in range(20)}
    options["o0"]["c"] = {"cpu_guarantee": 2}

    assert [it[0] for it in outcomes(config_with(server(**options)))] == ["cpu_guarantee"]


def test_sizes_from_the_cloud_prevail_over_those_from_names(config_with):
    found = outcomes(config_with(server()), machines={"m5.xlarge": Machine(1, 16)})

    assert [it[:2] for it in found] == [("cpu_guarantee", True)]


def test_volume_from_the_charts_values_can_be_mounted_by_a_profile(config_with):
    chart = {"jupyterhub.overrides.singleuser.storage.extraVolumes": [SCRATCH]}
    mounting = server({"volume_mounts": [{"name": "scratch", "mountPath": "/scratch"}]})

    assert outcomes(config_with(mounting, **chart)) == []


def test_under_nebaris_code_what_it_would_get_wrong_is_named(config_with):
    mount = {"extra_container_config": {"volumeMounts": [{"name": "home", "mountPath": "/d"}]}}
    profile = server({"mem_limit": "8Gi", "node_selector": {TYPE: "r5.4xlarge"}}, data={"a": mount})

    found = {key: said for key, _, said in outcomes(config_with(profile), has_own_code=False)}

    assert "repot upgrade pod-code" in found["mem_limit"]
    assert "take the home directory away" in found["volumeMounts"]
    assert "`dedicated: himem`" in found["node_selector"]


@pytest.mark.parametrize(
    ("settings", "key", "said"),
    [
        ({"worker_cores": 2}, "worker_cores", "above its limit"),
        ({"scheduler_memory": "4G"}, "scheduler_memory", "the default limit, 2G"),
        ({"scheduler_cores_limit": 0.5}, "scheduler_cores_limit", "the default guarantee, 1"),
        ({"worker_cores": 30, "worker_cores_limit": 32}, "worker_cores", "worker (m5.xlarge)"),
        ({"kubespawner_override": {"image": "a:1"}}, "kubespawner_override", "write image"),
        ({"worker_extra_pod_config": {"nodeSelector": {"dedicated": "x"}}}, "dedicated", "no node"),
    ],
)
def test_faulty_dask_setting_is_named(config_with, settings, key, said):
    ((found_key, _, message),) = outcomes(config_with(workers={"A": WORKER | settings}))

    assert found_key == key
    assert said in message


@pytest.mark.parametrize("names", [("Compute", "Compute+"), ("Café", "cafe"), ("A", "A")])
def test_names_with_one_slug_clash_until_one_has_its_own(config_with, names):
    first, second = (server(name=each) for each in names)

    assert [it[:2] for it in outcomes(config_with(first, second))] == [("display_name", True)] * 2
    assert outcomes(config_with(first, second | {"slug": "other"})) == []


def test_validate_warns_with_the_key_and_says_that_plan_refuses(write_config):
    profiles = {"profiles.jupyterlab": [server({"cpu_guarantee": 2})]}

    report = validate_config(write_config("existing", profiles))

    (warning,) = report.warnings
    assert warning.key == "profiles.jupyterlab.0.kubespawner_override.cpu_guarantee"
    assert (report.errors, "`plan` refuses this" in warning.message) == ([], True)


def test_order_of_dask_profiles_counts_as_a_change(load):
    small, huge = (f"    {name}: {WORKER}\n" for name in ("Small", "Huge"))

    one, other = (load(f"profiles:\n  dask_worker:\n{it}") for it in (small + huge, huge + small))

    assert list(dask_profiles(one)) == ["Small", "Huge"]
    assert config_digest(Path("any.yaml"), one) != config_digest(Path("any.yaml"), other)
