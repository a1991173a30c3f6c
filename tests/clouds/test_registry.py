"""Every provider has a package in the driver, whose stated capabilities are those that it has."""

import pytest

from repot.clouds.preflight import Preflight
from repot.clouds.registry import CLOUDS, load_cloud, search_for
from repot.config import Config, load_config
from repot.errors import RepotError
from repot.model.clouds.registry import PROVIDERS
from tests.support import example_path


def test_every_provider_has_a_package():
    assert CLOUDS.keys() == PROVIDERS.keys()
    assert {it.block for it in PROVIDERS.values()} <= Config.model_fields.keys()


@pytest.mark.parametrize("provider", CLOUDS)
def test_cloud_that_makes_a_cluster_finds_its_orphans(provider):
    makes_cluster = PROVIDERS[provider].package is not None

    assert (load_cloud(provider).orphans is not None) == makes_cluster


@pytest.mark.parametrize("name", [name for name, it in PROVIDERS.items() if it.package])
def test_cluster_is_guarded_and_can_be_recovered(name):
    package = PROVIDERS[name].package
    (cluster,) = (type_ for type_, kind in package.data_kinds.items() if kind == "cluster")

    assert package.replaced_by[cluster]
    assert CLOUDS[name].import_rules.rows[cluster].identity


def test_search_in_an_unknown_pulumi_package_is_an_error():
    with pytest.raises(RepotError, match="the Pulumi package linode"):
        search_for("linode", load_config(example_path("existing")), {})


def test_cloud_with_no_preflight_of_its_own_refuses_nothing():
    assert Preflight(load_config(example_path("aws"))).of_new_cluster() == []
