"""Compares what replay declares with what the engine stored."""

from repot.model.properties import UNKNOWN, leaves, reveal

RELEASE_INPUTS = ("name", "namespace", "chart", "version", "values")


def as_stored(value, key=None):
    """Providers sort a set, and older ones drop a null."""
    if isinstance(value, dict):
        return {name: as_stored(item, name) for name, item in value.items() if item is not None}
    if key in ("groupIds", "roleIds", "subnetIds", "validRedirectUris"):
        return sorted(value)
    return [as_stored(item) for item in value] if isinstance(value, list) else value


def assert_declares_what_is_stored(declared, state):
    resources = [each for each in declared if each.custom and not each.is_provider]
    assert {each.urn for each in resources} == set(state.managed)
    for each in resources:
        stored = state.resources[each.urn]
        assert each.protect == stored.get("protect", False)
        ours, theirs = each.plain, reveal(stored["inputs"])
        if each.type.endswith(":Release"):  # Its provider spells out and drops some options.
            ours, theirs = ({key: side[key] for key in RELEASE_INPUTS} for side in (ours, theirs))
        if each.type.endswith((":GroupRoles", ":UserRoles", ":ClientServiceAccountRole")):
            # Replay has no provider with which to look up Keycloak's built-in roles.
            ours = {key: value for key, value in ours.items() if UNKNOWN not in leaves(value)}
        assert as_stored(ours) == as_stored({key: theirs.get(key) for key in ours}), each.urn
