"""Adopts the stage 02 that a real Nebari has deployed onto the emulated Google Cloud.

Google's provider 6.14 wrote that state, and 7.33 plans from it.
"""

import os
from dataclasses import replace
from pathlib import Path

import pytest

import repot
from repot.clouds.registry import CLOUDS
from repot.commands.import_ import command as importing
from repot.commands.import_ import scratch_stack, write_state
from repot.deployment.deployment import Deployment
from repot.model.nebari import INFRASTRUCTURE, NEBARI_STAGES
from tests.live.checkout import Folder
from tests.live.google import CLUSTER_ONLY, GROUPS, autoscale, gke, pools, size, steps
from tests.live.leaks import readable

pytestmark = [pytest.mark.live, pytest.mark.full]

NAME = "demo-dev"


@pytest.fixture(scope="module")
def project():
    """An import takes every stage or none. With no Kubernetes API, there is only the one."""
    with pytest.MonkeyPatch.context() as patch:
        absent = set(NEBARI_STAGES) - {INFRASTRUCTURE}
        patch.setitem(CLOUDS, "gcp", replace(CLOUDS["gcp"], nebari_stages_to_skip=absent))
        patch.setattr(importing, "stacks_for", lambda _: ["cluster"])
        patch.setattr(scratch_stack, "STAGES", ("cluster",))
        patch.setattr(write_state, "STAGES", ("cluster",))
        patch.setattr(Deployment, "is_import_unfinished", False)
        yield Folder(Path(os.environ["LEGACY_PROJECT"]))


def test_a_newer_provider_adopts_it_with_nothing_to_change(project):
    autoscale(NAME, "user", 4)
    before = gke("GET", f"clusters/{NAME}")

    report = repot.import_deployment(project.config)

    assert (report.unknown, report.held, list(report.steps)) == ((), (), [])
    assert len(report.adopted) == 13
    assert gke("GET", f"clusters/{NAME}") == before


def test_the_client_key_is_stored_encrypted(project):
    key = gke("GET", f"clusters/{NAME}")["masterAuth"]["clientKey"].encode()
    files = [each for each in project.folder.glob("*.state/**/*") if each.is_file()]
    stored = {each: readable(each.read_bytes()) for each in files}

    assert any(b"masterAuth" in content for content in stored.values())
    assert not [each for each, content in stored.items() if key in content]


def test_a_new_minimum_replaces_nothing_though_the_patch_version_is_retired(project):
    offers = gke("GET", "serverConfig")
    gke("PUT", "serverConfig", {"validMasterVersions": ["1.31.14-gke.1"]})
    project.edit({"managed_by": "repot", f"{GROUPS}.user.min_nodes": 2})
    try:
        applied = repot.deploy(project.config, checks=False, **CLUSTER_ONLY)
    finally:
        gke("PUT", "serverConfig", offers)

    assert steps(applied) == {("update", "cluster-user")}
    user = pools(NAME)["user"]
    assert (user["autoscaling"]["minNodeCount"], size(user)) == (2, 4)
