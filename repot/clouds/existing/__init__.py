"""A cluster that someone else made."""

from repot.clouds.base import Cloud, CloudPackage
from repot.clouds.existing.ci import ACCESS
from repot.clouds.import_rules import ImportRules
from repot.model.nebari import INFRASTRUCTURE, STATE_STORE


def _load() -> Cloud:
    from repot.clouds.existing.cloud import ExistingCloud

    return ExistingCloud()


PACKAGE = CloudPackage(
    load=_load,
    import_rules=ImportRules(rows={}),
    ci=ACCESS,
    has_state_store=False,
    nebari_made_dns=False,
    nebari_stages_in_files=frozenset({STATE_STORE, INFRASTRUCTURE}),
    nebari_stages_to_skip=frozenset({STATE_STORE, INFRASTRUCTURE}),
)
