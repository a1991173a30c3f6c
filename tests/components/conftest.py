from dataclasses import replace

import pytest

from repot.components.kit import Images, Placement, RealmAccess, Site
from repot.engine.declaration import Answers
from repot.engine.recorder import record
from repot.model.older_pins import NEBARI_IMAGES
from repot.model.properties import urn_name
from repot.model.releases import RELEASES


class Deployed(Answers):
    """As if all were created. An ID is `<name>-id`, and a generated secret `<name>-value`."""

    def resource(self, new):
        name = urn_name(new.urn)
        generated = dict.fromkeys(("result", "privateKeyPem", "certPem"), f"{name}-value")
        outputs = {**generated, "serviceAccountUserId": f"{name}-account", **new.inputs}
        if new.type == "kubernetes:core/v1:Service":
            outputs["spec"] = {**new.inputs["spec"], "clusterIP": "10.96.0.10"}
        return f"{name}-id", outputs

    def look_up(self, token, arguments):
        return {"id": f"{arguments.get('name') or arguments['clientId']}-id"}


def site_of(release):
    chosen = ("conda-store", "dask-worker", "jupyterhub", "jupyterlab")
    images = {
        **NEBARI_IMAGES,
        **RELEASES[release].images,
        **{part: f"example.com/{part}:1" for part in chosen},
    }
    return Site(
        namespace="dev",
        general=Placement("pool", "general"),
        release=RELEASES[release],
        images=Images(images),
    )


@pytest.fixture
def site():
    return site_of("2025.10")


@pytest.fixture
def newest_site():
    return site_of("2026.3")


@pytest.fixture
def adopted_site(site):
    """A site whose pods are still as Nebari left them."""
    return replace(site, hardened=False)


@pytest.fixture
def realm():
    groups = ("superadmin", "admin", "developer", "analyst")
    return RealmAccess(
        host="nebari.example.com",
        realm_id="nebari",
        group_ids={group: f"{group}-id" for group in groups},
        management_client_id="realm-management-id",
    )


@pytest.fixture(scope="session")
def declare():
    """Replays a function, and gives each registration by type and logical name."""
    return lambda program: record(program, answers=Deployed())
