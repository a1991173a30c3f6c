"""Holds what is declared today against a snapshot."""

from collections import defaultdict

from repot.components.kit.renames import former_lineages
from tests.names.snapshot import RETIRED, short_urn
from tests.names.suggesting import source_of, suggest

APPEND = ".venv/bin/python -m tests.names"


def dangers(recorded, declared):
    """What would cost a deployment a resource, each as a paragraph."""
    claims = defaultdict(list)
    for each in declared:
        for urn in (each.urn, *each.former):
            claims[urn].append(each)
    found = []
    for old in recorded:
        found += _mismatches(old, claims[old.urn])
    present = {each.urn for each in declared}
    found += [_reused(urn, claims[urn]) for urn in sorted(present) if len(claims[urn]) > 1]
    gone = [old for old in recorded if not claims[old.urn]]
    if lost := _latest_unretired(gone):
        found += _cures(lost, recorded, declared)
    return list(dict.fromkeys(found))


def unrecorded(recorded, declared):
    known = {(each.stage, each.lineage) for each in recorded}
    new = [each.urn for each in declared if (each.stage, each.lineage) not in known]
    return [f"Not yet in the snapshot:\n{_listed(new)}\nTo append them: {APPEND}"] if new else []


def _mismatches(old, claimants):
    if len(claimants) > 1:
        yield _reused(old.urn, claimants)
    elif claimants and old.retired:
        yield f"{old.urn} is marked as retired, but is in use. Take the mark off."
    elif claimants and (now := claimants[0].physical) != old.physical:
        yield (
            f"The physical name of {claimants[0].urn} was {old.physical!r}, and is now {now!r}. "
            "That replaces it in every deployment, and no alias can help. Put it back."
        )


def _reused(urn, claimants):
    return (
        f"{urn} is the present or former URN of more than one resource:\n"
        f"{_listed(each.urn for each in claimants)}\nA name can never be used again. Pick another."
    )


def _latest_unretired(gone):
    """A row for a resource's last name, or a mark on it, serves its earlier ones too."""
    earlier = {short_urn(old.stage, each) for old in gone for each in former_lineages(old.lineage)}
    excused = earlier | {old.urn for old in gone if old.retired}
    return [old for old in gone if old.urn not in excused]


def _cures(lost, recorded, declared):
    rows, unpaired = suggest(lost, recorded, declared)
    if rows:
        yield (
            "These URNs are gone with no alias, so a deploy would delete them:\n"
            f"{_listed(old.urn for old in lost if old not in unpaired)}\n"
            "Add to the end of RENAMES in components/kit/renames.py:\n\n"
            + "\n".join(source_of(row, guessed) for row, guessed in rows)
        )
    if unpaired:
        yield (
            "These URNs are gone, and nothing in their stack has the same type and physical name:\n"
            f"{_listed(old.urn for old in unpaired)}\n"
            "If every deployment should delete them, end the line of each in the snapshot with "
            f"'{RETIRED}WHY'."
        )


def _listed(urns):
    return "\n".join(f"  {urn}" for urn in dict.fromkeys(urns))
