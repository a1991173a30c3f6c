"""Appends new resources to the snapshots."""

import sys

from tests.names import snapshot
from tests.names.checking import dangers
from tests.names.examples import CONFIGS, replayed, snapshot_path

declared = {snapshot_path(name): snapshot.entries_of(replayed(name)) for name in CONFIGS}
# First these, since a rename is worked out from what the snapshot does not have yet.
for path, entries in declared.items():
    if found := dangers(snapshot.read(path), entries):
        sys.exit("\n\n".join([f"Nothing was appended, because of {path.name}.", *found]))
for path, entries in declared.items():
    before = len(snapshot.read(path))
    snapshot.append(path, entries)
    print(f"{path.name}: {len(snapshot.read(path)) - before} appended")
