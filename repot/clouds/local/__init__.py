"""A cluster on this machine."""

from repot.clouds.base import Cloud, CloudPackage
from repot.clouds.local.import_rules import IMPORT_RULES
from repot.model.nebari import INFRASTRUCTURE, STATE_STORE


def _load() -> Cloud:
    from repot.clouds.local.cloud import KindCloud

    return KindCloud()


PACKAGE = CloudPackage(
    load=_load,
    import_rules=IMPORT_RULES,
    ci=None,
    has_state_store=False,
    runs_on_host=True,
    nebari_made_dns=False,
    nebari_stages_in_files=frozenset({STATE_STORE, INFRASTRUCTURE}),
)
