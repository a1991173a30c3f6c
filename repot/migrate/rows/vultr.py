"""Vultr. Nebari made nothing there, but `recover` reads a row too."""

from repot.migrate.type_mapping import Row
from repot.model.buckets import SUBSCRIPTION

ROWS = {SUBSCRIPTION: Row("vultr_object_storage", ("label", "clusterId"))}
