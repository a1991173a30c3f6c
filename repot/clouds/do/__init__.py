"""DigitalOcean."""

from repot.clouds.base import Cloud, CloudPackage
from repot.clouds.do.ci import ACCESS


def _load() -> Cloud:
    from repot.clouds.do.cloud import DigitalOceanCloud

    return DigitalOceanCloud()


PACKAGE = CloudPackage(
    load=_load,
    pulumi_package="digitalocean",
    ci=ACCESS,
)
