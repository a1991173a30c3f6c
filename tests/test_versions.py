"""Which versions of Kubernetes and of its autoscaler go together."""

import pytest

from repot.clouds.preflight import OfferedVersion, newest_version, next_version
from repot.model.chart_images import CHART_IMAGES
from repot.model.releases import autoscaler_for


@pytest.mark.parametrize(
    ("kubernetes", "chart", "tag"),
    [
        ("1.32", "9.52.1", "v1.32.0"),
        ("1.34", "9.52.1", "v1.34.5"),
        ("1.35", "9.59.0", "v1.35.2"),
        ("1.36", "9.59.0", "v1.36.1"),
    ],
)
def test_autoscaler_has_the_clusters_minor_and_a_chart_with_its_rights(kubernetes, chart, tag):
    pin, found = autoscaler_for(kubernetes)

    assert (pin.version, found) == (chart, tag)
    assert (pin.name, pin.version) in CHART_IMAGES


def test_default_is_the_newest_known_version_and_prefers_standard_support():
    offered = [OfferedVersion("1.37"), OfferedVersion("1.35"), OfferedVersion("1.9")]
    offered += [
        OfferedVersion("1.36", is_standard=False),
        OfferedVersion("1.32", is_standard=False),
    ]

    assert newest_version(offered) == "1.35"
    assert newest_version(offered[:1]) is None
    assert newest_version(offered[3:], last="1.32") == "1.32"


def test_upgrade_never_passes_the_newest_known_version():
    assert next_version("1.34.2", ["1.34.9", "1.35.9", "1.35.10", "1.36.0"]) == "1.35.10"
    assert next_version("1.36", ["1.37"]) is None
