"""Google Cloud."""

from repot.clouds.base import Cloud, CloudPackage
from repot.clouds.gcp.ci import ACCESS
from repot.clouds.gcp.import_rules import IMPORT_RULES
from repot.clouds.gcp.limits import limits_of


def _load() -> Cloud:
    from repot.clouds.gcp.cloud import GcpCloud

    return GcpCloud()


PACKAGE = CloudPackage(
    load=_load,
    import_rules=IMPORT_RULES,
    ci=ACCESS,
    limits_of=limits_of,
    network_step="Makes GKE enforce NetworkPolicies, for which it replaces every node.",
    has_key_service=False,  # A Cloud KMS key ring can never be deleted, so repot makes none.
)
