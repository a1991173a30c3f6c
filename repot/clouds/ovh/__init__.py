"""OVHcloud."""

from repot.clouds.base import Cloud, CloudPackage
from repot.clouds.ovh.ci import ACCESS
from repot.clouds.ovh.import_rules import IMPORT_RULES


def _load() -> Cloud:
    from repot.clouds.ovh.cloud import OvhCloud

    return OvhCloud()


PACKAGE = CloudPackage(
    load=_load,
    import_rules=IMPORT_RULES,
    ci=ACCESS,
)
