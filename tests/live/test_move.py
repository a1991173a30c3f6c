"""A deployment that the code of 0.5.0 made moves to the stages' components by a bare `pulumi
up`."""

import sys

import pytest

from repot.model.stages import STAGES
from tests.live.checkout import Checkout, Folder
from tests.live.released import (
    RETIRED,
    assert_moved,
    released_code,
    resources,
    running,
    without_the_homes_alias,
)

pytestmark = [pytest.mark.live, pytest.mark.full]

PATCHES = {"storage": {"PersistentVolumeClaim/home": {"metadata": {"labels": {"team": "lab"}}}}}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    released = running(released_code(tmp_path_factory.mktemp("released")))
    checkout = Checkout(tmp_path_factory.mktemp("lab"), {"patches": PATCHES})
    checkout.run(sys.executable, "-m", "repot", "deploy", "--yes", environment=released)
    return checkout


def test_it_is_refused_with_one_alias_removed(lab, tmp_path):
    before = resources(lab)
    lacking = Folder(lab.folder, without_the_homes_alias(tmp_path))

    refused = lacking.pulumi("up", "--yes", "--stack", "demo-dev.storage", status=None)

    assert "would be made again, empty" in refused.stdout + refused.stderr
    assert resources(lab) == before


def test_every_resource_stays_the_one_that_it_was_and_keeps_its_patch(lab, core):
    before = resources(lab)

    for stage in STAGES:
        lab.pulumi("up", "--yes", "--stack", f"demo-dev.{stage}")

    assert_moved(before, resources(lab), RETIRED)
    claim = core.read_namespaced_persistent_volume_claim("jupyterhub-dev-share", "dev")
    assert claim.metadata.labels["team"] == "lab"
