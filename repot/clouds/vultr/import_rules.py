"""Vultr. Nebari made nothing there, but `recover` reads a row too."""

from repot.clouds.import_rules import ImportRules
from repot.model.buckets import SUBSCRIPTION
from repot.tfstate.rows import Row

ROWS = {SUBSCRIPTION: Row("vultr_object_storage", ("label", "clusterId"))}


IMPORT_RULES = ImportRules(rows=ROWS)
