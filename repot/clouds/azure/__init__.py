"""Microsoft Azure."""

from repot.clouds.azure.ci import ACCESS
from repot.clouds.azure.import_rules import IMPORT_RULES
from repot.clouds.azure.limits import limits_of
from repot.clouds.base import Cloud, CloudPackage


def _load() -> Cloud:
    from repot.clouds.azure.cloud import AzureCloud

    return AzureCloud()


PACKAGE = CloudPackage(
    load=_load,
    import_rules=IMPORT_RULES,
    ci=ACCESS,
    limits_of=limits_of,
)
