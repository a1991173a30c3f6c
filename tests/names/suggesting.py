"""Works out the fewest rows of the table of renames that account for lost URNs."""

import json
from collections import Counter
from difflib import SequenceMatcher
from itertools import takewhile

from pulumi import Alias

from repot.components.kit.renames import Rename, former_lineages
from repot.model.lineage import split_step, step_of
from repot.model.properties import short_type
from tests.names.snapshot import short_urn


def suggest(lost, recorded, declared):
    """The rows, each with whether it is a guess, and the entries that no row can account for.

    Components come first, so that their children follow. Each further row goes before the others,
    and so speaks of a resource as it was with all of those undone.
    """
    rows, guessed, unpaired = [], [], []
    search = _Search(lost, recorded, declared)
    for old in sorted(lost, key=lambda each: (len(each.lineage), each)):
        if old.urn in search.cured(rows):
            continue
        new, is_guess = search.successor(old, rows)
        if new is None:
            unpaired.append(old)
            continue
        undone = new.lineage
        for row in reversed(rows):
            undone = next(row.undone(undone), undone)
        rows.insert(0, search.best_row(old.lineage, undone, rows))
        guessed.insert(0, is_guess)
    cured = search.cured(rows)
    return list(zip(rows, guessed, strict=True)), [old for old in unpaired if old.urn not in cured]


def source_of(row, guessed):
    was = {"name": row.was.name, "type_": row.was.type_}
    given = ", ".join(f"{key}={json.dumps(text)}" for key, text in was.items() if text is not ...)
    lines = [
        *(["# Paired by type and likeness alone. Check it."] if guessed else []),
        "Rename(",
        f"    type={json.dumps(row.type)},",
        f"    name={json.dumps(row.name)},",
        f"    was=pulumi.Alias({given}),",
        *([f"    under={json.dumps(row.under)},"] if row.under else []),
        *([f"    was_under={json.dumps(row.was_under)},"] if row.was_under is not None else []),
        "),",
    ]
    return "\n".join(f"    {line}" for line in lines)


class _Search:
    def __init__(self, lost, recorded, declared):
        self._lost = {old.urn: old for old in lost}
        self._recorded, self._declared = recorded, declared
        self._known = {old.urn for old in recorded}
        self._claimed = {urn for new in declared for urn in (new.urn, *new.former)}

    def cured(self, rows):
        return {urn for urn, _ in self._aliases(rows)} & self._lost.keys()

    def successor(self, old, rows):
        """The declared entry that is most like it, and whether no physical name settles that."""
        taken = {new for urn, new in self._aliases(rows) if urn in self._lost}
        contents = _contents(old, self._recorded)
        ranked = []
        for new in self._declared:
            is_fresh = self._known.isdisjoint((new.urn, *new.former))
            # One that is known can still be it, if the row that said so was taken out.
            if new.stage != old.stage or new in taken or not (is_fresh or new.type == old.type):
                continue
            shared = contents & _contents(new, self._declared)
            is_named = any(physical for *_, physical in shared)
            if is_named or (is_fresh and shared):
                likeness = SequenceMatcher(None, str(old.lineage), str(new.lineage)).ratio()
                rank = (is_named, is_fresh, shared.total(), new.type == old.type)
                ranked.append((rank, likeness, new))
        if not ranked:
            return None, False
        rank, _, best = max(ranked)
        return best, not rank[0] or [each[0] for each in ranked].count(rank) > 1

    def best_row(self, was, now, rows):
        """The row that cures most. One that takes another resource's URN is the last resort."""

        def merit(row):
            aliases = self._aliases([row, *rows])
            wrong = [
                urn
                for urn, new in aliases
                if (urn in self._claimed and urn != new.urn and urn not in new.former)
                or (urn in self._lost and self._lost[urn].physical != new.physical)
            ]
            return -len(wrong), len(self.cured([row, *rows]))

        return max(_rows_for(was, now), key=merit)

    def _aliases(self, rows):
        return [
            (short_urn(new.stage, each), new)
            for new in self._declared
            for each in former_lineages(new.lineage, rows)
        ]


def _contents(root, entries):
    """Itself and all below it, by depth, kind and physical name."""
    depth = len(root.lineage)
    return Counter(
        (len(each.lineage) - depth, short_type(each.type), each.physical)
        for each in entries
        if each.stage == root.stage and each.lineage[:depth] == root.lineage
    )


def _rows_for(was, now):
    """Ways to say it. Those for every instance of a component, in any program, come first."""
    shared = sum(takewhile(bool, map(str.__eq__, was[:-1], now[:-1])))
    (old_type, old_name), (new_type, new_name) = split_step(was[-1]), split_step(now[-1])
    if was[:-1] == now[:-1] and old_name == new_name:
        yield _row([step_of(old_type, "{name}")], [step_of(new_type, "{name}")])
    # From the last ancestor that they have in common.
    was, now = was[max(shared - 1, 0) :], now[max(shared - 1, 0) :]
    if shared:
        owner = split_step(now[0])[1]
        general = [[_for_any(owner, step) for step in steps] for steps in (was, now)]
        yield _row(*general)
        # Children that are named by a key, as node groups are.
        for key in sorted(set(old_name.split("-")) & set(new_name.split("-"))):
            yield _row(*([*steps[:-1], _for_any_key(key, steps[-1])] for steps in general))
    yield _row(was, now)


def _for_any(owner, step):
    type_, name = split_step(step)
    is_derived = f"{name}-".startswith(f"{owner}-")
    return step_of(type_, "{name}" + name.removeprefix(owner)) if is_derived else step


def _for_any_key(key, step):
    type_, name = split_step(step)
    return step_of(type_, "-".join("{key}" if word == key else word for word in name.split("-")))


def _row(was, now):
    (old_type, old_name), (type_, name) = split_step(was[-1]), split_step(now[-1])
    return Rename(
        type=type_,
        name=name,
        was=Alias(
            name=... if old_name == name else old_name, type_=... if old_type == type_ else old_type
        ),
        under=list(now[:-1]),
        was_under=None if was[:-1] == now[:-1] else list(was[:-1]),
    )
