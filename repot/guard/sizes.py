"""A volume can grow, if its storage class lets it, and can never shrink or lead elsewhere."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from kubernetes.utils import parse_quantity

from repot.engine.declaration import Registration
from repot.guard.plan import Refusal
from repot.model.properties import UNKNOWN, Properties, urn_name

CLAIM, VOLUME = "kubernetes:core/v1:PersistentVolumeClaim", "kubernetes:core/v1:PersistentVolume"


def resizings(
    declared: Iterable[tuple[str, Registration]],
    live: Mapping[tuple[str, str], Properties],
    holds: Mapping[str, str],
    expandable: Collection[str],
) -> Iterator[Refusal]:
    """`declared` gives each URN in state, and `live` is by type and name.

    `expandable` names the storage classes whose volumes can grow.
    """
    for urn, each in declared:
        found = live.get((each.type, each.plain["metadata"]["name"]))
        if found is None:
            continue
        was, now = _size(found), _size(each.plain)
        growth, kind = _growth(was, now), found["spec"].get("storageClassName")
        if _is_moved(found, each.plain):
            fate = "replaced"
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
