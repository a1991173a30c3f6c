"""What Nebari would destroy, were it to apply its old state to the deployment as it is now."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from repot.config import Config
from repot.engine.declaration import Registration
from repot.migrate.comparison import differences, shown_paths
from repot.migrate.known_differences import AT_CUTOVER, reason_for
from repot.migrate.mapping import MappedStack
from repot.migrate.per_cloud import shifted
from repot.migrate.releases import RELEASE
from repot.model import kuberhealthy
from repot.model.properties import label, reveal
from repot.state.stack_state import ResourceState, StackState
from repot.tfstate.resources import LegacyResource


def obstacles(
    config: Config,
    legacy: Sequence[LegacyResource],
    mapped: Mapping[str, MappedStack],
    states: Mapping[str, StackState],
) -> Iterator[str]:
    """Yield each reason why Nebari could not take the deployment back.

    `mapped` is the present config, replayed with the IDs in Nebari's state.
    """
    yield from shifted(config, legacy)
    yield from unstable_sizes(config)
    for stage, stack in mapped.items():
        stored = states[stage].managed
        declared = {new.urn_in(stored) for new in stack.declaration}
        for urn in stored.keys() - declared:
            yield f"{label(urn)} is running, but the config has dropped it. Nebari would delete it."
        for new in stack.lacking:
            if new.urn_in(stored) in stored and not kuberhealthy.is_part(new.urn):
                yield (
                    f"{label(new.urn)} was made after the import. Nebari's state does not have "
                    "it, so Nebari would make it again, over the one in use."
                )
        for new, old in stack.matched:
            entry = stored.get(new.urn_in(stored))
            if entry and (cause := _danger(config, stage, new, old, entry)):
                yield f"{label(new.urn)} {cause}"


def unstable_sizes(config: Config) -> Iterator[str]:
    """Yield a warning for each size that makes Nebari replace a claim.

    Nebari turns a decimal size into a fraction of Gi, which never equals the live one.
    """
    for key in ("conda_store", "shared_filesystem"):
        if not (size := getattr(config.storage, key)).endswith("i"):
            yield (
                f"`storage.{key}` is {size}, and with a size in decimal units Nebari replaces "
                "the volume claim at every deploy."
            )


def _danger(
    config: Config, stage: str, new: Registration, old: LegacyResource, stored: ResourceState
) -> str | None:
    if not _is_same_thing(new, old, reveal(stored)):
        return "has been replaced since the import, and Nebari knows only the one that is gone."
    if (stored.get("replacementTrigger") or None) != (new.replacement_trigger or None):
        return "would be replaced, because of an edit to the config that was never deployed."
    # Nebari updates a release, or an object in Keycloak, in place and to the same config.
    is_patched = any(each in config.patches.get(stage, {}) for each in new.labels)
    is_store = new.protect and new.type != RELEASE and not new.type.startswith("keycloak:")
    on_cloud = not new.type.startswith(("kubernetes:", "keycloak:"))
    # Any change to the NFS server makes Nebari replace the hub's role grants.
    if is_store or (is_patched and (on_cloud or new.protect or stage == "storage")):
        paths = shown_paths(it for it in differences(old, new) if not reason_for(it, AT_CUTOVER))
        if paths:
            changed = f"has changed since the import ({', '.join(paths)})"
            return f"{changed}. Nebari may replace it, or what rests on it."
    return None


def _is_same_thing(new: Registration, old: LegacyResource, stored: Mapping[str, Any]) -> bool:
    if not new.type.startswith("kubernetes:"):
        # Every generated password has the same ID.
        was, now = reveal(new.outputs).get("result"), stored["outputs"].get("result")
        return bool(stored["id"] == new.id and was == now)
    if not new.protect or new.type == RELEASE or old.type == "kubernetes_manifest":
        return True  # Nebari finds it by name, and would take it as it is.
    return bool(stored["outputs"]["metadata"].get("uid") == old.attributes["metadata"][0]["uid"])
