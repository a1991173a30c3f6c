"""DigitalOcean."""

from repot.clouds.base import Cloud, CloudPackage
from repot.clouds.do.ci import ACCESS
from repot.clouds.do.import_rules import IMPORT_RULES


def _load() -> Cloud:
    from repot.clouds.do.cloud import DigitalOceanCloud

    return DigitalOceanCloud()


PACKAGE = CloudPackage(
    load=_load,
    import_rules=IMPORT_RULES,
    ci=ACCESS,
)
