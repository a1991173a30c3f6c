"""Every difference between a declaration and Nebari's resources, in both directions."""

from repot.migrate.comparison import ABSENT, Mismatch, differences
from repot.model.properties import label


def compare(declared, legacy):
    pairs = legacy.pair(declared)
    found = []
    for new, old in pairs:
        found += differences(old, new) if old else [Mismatch(label(new.urn), "", ABSENT, new.plain)]
    matched = {id(old) for _, old in pairs}
    only_theirs = [old for old in legacy.managed if id(old) not in matched]
    return found + [Mismatch(old.address, "", old.attributes, ABSENT) for old in only_theirs]
