"""Every provider has a package in the driver, whose stated capabilities are those that it has."""

import pytest

from repot.clouds.registry import CLOUDS, load_cloud, search_for
from repot.config import load_config
from repot.config.providers import PROVIDERS
from repot.errors import RepotError
from repot.model.replacing import TABLES
from tests.support import example_path


def test_every_provider_has_a_package():
    assert CLOUDS.keys() == PROVIDERS.keys()


@pytest.mark.parametrize("provider", CLOUDS)
def test_cloud_that_makes_a_cluster_finds_its_orphans(provider):
    makes_cluster = CLOUDS[provider].pulumi_package is not None

    assert (load_cloud(provider).orphans is not None) == makes_cluster


def test_every_clouds_pulumi_package_has_a_table_of_what_replaces_a_resource():
    assert {cloud.pulumi_package for cloud in CLOUDS.values()} - {None} <= TABLES.keys()


def test_search_in_an_unknown_pulumi_package_is_an_error():
    with pytest.raises(RepotError, match="the Pulumi package linode"):
        search_for("linode", load_config(example_path("existing")), {})
