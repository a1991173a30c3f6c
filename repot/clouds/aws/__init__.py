"""Amazon Web Services."""

from repot.clouds.aws.ci import ACCESS
from repot.clouds.aws.import_rules import IMPORT_RULES
from repot.clouds.aws.limits import limits_of
from repot.clouds.base import Cloud, CloudPackage


def _load() -> Cloud:
    from repot.clouds.aws.cloud import AwsCloud

    return AwsCloud()


PACKAGE = CloudPackage(
    load=_load,
    import_rules=IMPORT_RULES,
    ci=ACCESS,
    limits_of=limits_of,
    has_key_service=True,
    network_step="Replaces each node group with one whose disks are encrypted.",
)
