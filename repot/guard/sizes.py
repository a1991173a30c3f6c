"""A volume can grow, if its storage class lets it, and can never shrink or lead elsewhere."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from kubernetes.utils import parse_quantity

from repot.engine.declaration import Registration
from repot.guard.plan import Fate, Refusal
from repot.model.properties import UNKNOWN, Properties, reveal, urn_name
from repot.model.values import value_at
from repot.state.stack_state import StackState

CLAIM, VOLUME = "kubernetes:core/v1:PersistentVolumeClaim", "kubernetes:core/v1:PersistentVolume"


def resizings(
    declared: Iterable[tuple[str, Registration]],
    live: Mapping[tuple[str, str], Properties],
    holds: Mapping[str, str],
    expandable: Collection[str],
) -> Iterator[Refusal]:
    """Yield a refusal for each volume that cannot take its new size.

    `declared` gives each URN in state, and `live` is by type and name.

    `expandable` names the storage classes whose volumes can grow.
    """
    for urn, each in declared:
        found = live.get((each.type, each.plain["metadata"]["name"]))
        if found is None:
            continue
        was, now = _size(found), _size(each.plain)
        growth, kind = _growth(was, now), found["spec"].get("storageClassName")
        if _is_moved(found, each.plain):
            fate: Fate = "replaced"
            detail = (
                "Kubernetes cannot give it another NFS server or path. If you mean that, delete "
                "its claim and then the volume with kubectl, which leaves the files where they are."
            )
        elif growth < 0:
            fate, detail = "shrunk", f"It has {was}, and no volume can shrink to {now}."
        elif growth > 0 and each.type == CLAIM and kind and kind not in expandable:
            fate = "grown"
            detail = (
                f"Its storage class does not allow that. If its driver can, run: kubectl patch "
                f"""storageclass {kind} -p '{{"allowVolumeExpansion": true}}'."""
            )
        else:
            continue
        yield Refusal(
            label=urn_name(urn), holds=holds[urn], urn=urn, fate=fate, kind="fixed", detail=detail
        )


def nfs_servers(state: StackState) -> dict[str, str]:
    """Return the address of each NFS volume's server, by the volume's name."""
    volumes = (reveal(it["inputs"]) for it in state.managed.values() if it["type"] == VOLUME)
    found = {it["metadata"]["name"]: value_at(it, "spec.nfs.server") for it in volumes}
    return {name: server for name, server in found.items() if server}


def renamed_servers(declared: Iterable[Registration], state: StackState) -> Iterator[Refusal]:
    """Yield a refusal for each renamed Service whose address is in an NFS volume."""
    servers = nfs_servers(state).values()
    for new in declared:
        stored = reveal(state.outputs_of(new.urn_in(state.resources)))
        is_server = value_at(stored, "spec.clusterIP") in servers
        if is_server and stored["metadata"]["name"] != new.plain["metadata"]["name"]:
            yield Refusal(
                label=new.name,
                holds="the address of an NFS volume's server",
                urn=new.urn_in(state.resources),
                fate="replaced",
                kind="fixed",
                detail="Under another name it would get another address. Put its name back.",
            )


def _is_moved(live: Properties, ours: Properties) -> bool:
    was, now = live["spec"].get("nfs") or {}, ours["spec"].get("nfs") or {}
    return any(now.get(key) not in (was.get(key), UNKNOWN) for key in ("server", "path"))


def _size(volume_or_claim: Properties) -> Any:
    spec = volume_or_claim["spec"]
    sizes = spec.get("capacity") or spec.get("resources", {}).get("requests") or {}
    return sizes.get("storage")


def _growth(was: Any, now: Any) -> Decimal:
    with suppress(ValueError, TypeError):  # The API server refuses what is no quantity.
        return Decimal(parse_quantity(now) - parse_quantity(was))
    return Decimal(0)
