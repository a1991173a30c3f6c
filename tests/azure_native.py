"""A model of azure-native's refresh and diff, written from its source. No plugin runs in tests."""

import copy

from repot.migrate.sdk_classes import input_names


def refreshed(type_, inputs, outputs, live):
    """The stored inputs, with each difference between the stored outputs and `live` applied."""
    old, new = ({k: v for k, v in it.items() if k in input_names(type_)} for it in (outputs, live))
    return _applied(inputs, old, new)


def sent(new, stored):
    """What an update would send: the declared inputs, with ignored ones as they are stored."""
    inputs = copy.deepcopy(new.plain)
    for path in new.ignore_changes:
        *parents, last = path.split(".")
        ours, theirs = inputs, stored
        for key in parents:
            ours, theirs = ours[key], theirs.get(key, {})
        ours.pop(last, None)
        if last in theirs:
            ours[last] = theirs[last]
    return inputs


def changed(new, stored):
    inputs = sent(new, stored)
    return {key for key in inputs | stored if inputs.get(key) != stored.get(key)}


def _applied(base, old, new):
    if old == new:
        return base
    if all(isinstance(each, dict) for each in (base, old, new)):
        result = {key: item for key, item in base.items() if key in new or key not in old}
        for key, item in new.items():
            if key not in old or (item != old[key] and key not in base):
                result[key] = item
            elif key in base:
                result[key] = _applied(base[key], old[key], item)
        return result
    if all(isinstance(each, list) for each in (base, old, new)):
        shared = [_applied(*items) for items in zip(base, old, new, strict=False)]
        return shared + new[len(shared) :]
    return new
