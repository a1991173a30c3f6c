"""OVHcloud."""

from repot.clouds.base import Cloud, CloudPackage
from repot.clouds.ovh.ci import ACCESS


def _load() -> Cloud:
    from repot.clouds.ovh.cloud import OvhCloud

    return OvhCloud()


PACKAGE = CloudPackage(
    load=_load,
    pulumi_package="ovh",
    ci=ACCESS,
)
