"""A profile's node selector is checked against the node groups."""

import pytest

from repot.config import validate_config

SIZES = {"cpu_limit": 1, "cpu_guarantee": 1, "mem_limit": "1G", "mem_guarantee": "1G"}
GROUPS = {
    **{role: {"instance": "m5.large"} for role in ("general", "user", "worker")},
    "graphics": {"instance": "g4dn.xlarge"},
    "reserved": {"instance": "r5.large", "taints": ["team=geo:NoSchedule"]},
}
TOLERATED = [{"key": "team", "operator": "Equal", "value": "geo"}]


@pytest.fixture
def warnings(write_config):
    def warnings(profiles):
        changes = {"amazon_web_services.node_groups": GROUPS, "profiles": profiles}
        report = validate_config(write_config("aws", changes))
        assert report.errors == []
        return report.warnings

    return warnings


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"node_selector": {"dedicated": "g4dn.xlarge"}}, "did you mean graphics?"),
        ({"node_selector": {"eks.amazonaws.com/nodegroup": "grafics"}}, "did you mean graphics?"),
        ({"node_selector": {"node.kubernetes.io/instance-type": "p3"}}, "use g4dn.xlarge or"),
        ({"node_selector": {"dedicated": "reserved"}}, "the taint team"),
        ({"node_selector": {"dedicated": "reserved"}, "tolerations": TOLERATED}, None),
        ({"node_selector": {"dedicated": "graphics", "own-label": "any"}}, None),
    ],
)
def test_servers_selector(warnings, settings, advice):
    profile = {"display_name": "A", "description": "", "kubespawner_override": SIZES | settings}

    found = warnings({"jupyterlab": [profile]})

    assert [advice in each.message for each in found] == ([True] if advice else [])


def test_dask_workers_selector_is_named_by_its_key(warnings):
    sizes = {f"worker_{it}{end}": 1 for it in ("cores", "memory") for end in ("", "_limit")}
    pod = {"worker_extra_pod_config": {"nodeSelector": {"dedicated": "absent"}}}

    (found,) = warnings({"dask_worker": {"A": sizes | pod}})

    assert found.key == "profiles.dask_worker.A.worker_extra_pod_config.nodeSelector.dedicated"
