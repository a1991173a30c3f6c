"""Nebari knows node groups, subnets and mount targets by position, whatever their names."""

from collections.abc import Iterator, Sequence
from ipaddress import IPv4Network

from repot.config import Config
from repot.config.aws import AmazonWebServices
from repot.model.clouds.aws import is_arm
from repot.model.plurals import counted
from repot.tfstate.attributes import damaged, items, of_type, read
from repot.tfstate.resources import LegacyResource

_BLOCK = "amazon_web_services"


def shifted(config: Config, legacy: Sequence[LegacyResource]) -> Iterator[str]:
    settings = config.amazon_web_services
    if settings is None or not of_type(legacy, "aws_eks_cluster"):
        return
    groups = _by_position(of_type(legacy, "aws_eks_node_group"))
    yield from _node_groups(settings, groups)
    given = settings.existing_subnet_ids if settings.existing_security_group_id else None
    own = subnets(legacy)
    if bool(given) == bool(own):
        change = "was added" if given else "was removed"
        yield (
            f"`{_BLOCK}.existing_subnet_ids` {change}, so Nebari would replace the cluster "
            "in another network."
        )
    elif given:
        yield from _existing_subnets(given, groups, legacy)
    else:
        yield from _own_network(settings, own, legacy)


def _by_position(resources: Sequence[LegacyResource]) -> dict[int, LegacyResource]:
    found = {at if old.index is None else old.index: old for at, old in enumerate(resources)}
    return dict(sorted(found.items()))


def _node_groups(settings: AmazonWebServices, groups: dict[int, LegacyResource]) -> Iterator[str]:
    now = dict(enumerate(settings.node_groups))
    before = [read(old, "node_group_name", str) for old in groups.values()]
    for name, (position, old) in zip(before, groups.items(), strict=True):
        group, key = settings.node_groups.get(name), f"{_BLOCK}.node_groups.{name}"
        if group is None:
            yield f"`{key}` was removed, so Nebari would destroy the node group {name}."
        elif now.get(position) != name:
            yield (
                f"Nebari would destroy the node group {name}, which it knows by its position in "
                f"`{_BLOCK}.node_groups`: {_cause(name, before, list(now.values()))}."
            )
        elif group.launch_template and not read(old, "launch_template.id", str):
            yield f"`{key}.launch_template` was added, so Nebari would replace the group {name}."
        elif any(map(is_arm, group.instance_types)) and "ARM" not in read(old, "ami_type", str):
            yield f"`{key}.instance` is ARM, so Nebari would replace the group {name} as x86."


def _cause(name: str, before: list[str], now: list[str]) -> str:
    inserted = [each for each in now[: now.index(name)] if each not in before]
    removed = [each for each in before[: before.index(name)] if each not in now]
    causes = [f"{each} was inserted before it" for each in inserted]
    causes += [f"{each} was removed before it" for each in removed]
    return " and ".join(causes) or f"the groups were reordered from {', '.join(before)}"


def _existing_subnets(
    given: list[str], groups: dict[int, LegacyResource], legacy: Sequence[LegacyResource]
) -> Iterator[str]:
    key, now = f"`{_BLOCK}.existing_subnet_ids`", dict(enumerate(given))
    for position, old in _by_position(of_type(legacy, "aws_efs_mount_target")).items():
        if (subnet := read(old, "subnet_id", str)) != now.get(position):
            change = "has moved in" if subnet in given else "was removed from"
            yield f"{subnet} {change} {key}, so Nebari would destroy its EFS mount target."
    for old in groups.values():
        had, name = items(old, "subnet_ids", str), read(old, "node_group_name", str)
        if set(had) != set(given[:1] if len(had) == 1 else given):
            yield f"{key} gives the node group {name} other subnets, so Nebari would replace it."


def _own_network(
    settings: AmazonWebServices, own: list[LegacyResource], legacy: Sequence[LegacyResource]
) -> Iterator[str]:
    for vpc in of_type(legacy, "aws_vpc"):
        if (was := read(vpc, "cidr_block", str)) != settings.vpc_cidr_block:
            yield f"`{_BLOCK}.vpc_cidr_block` was {was}, so Nebari would replace the VPC."
    # Nebari never moves a subnet to another zone, so only the number of zones counts.
    zones, key = settings.availability_zones, f"`{_BLOCK}.availability_zones`"
    count = len(zones) if zones else 2
    change = f"lists {counted(count, 'zone')}" if zones else "is left out, which means two zones"
    for old in own[count:]:
        zone = read(old, "availability_zone", str)
        yield f"{key} {change}, so Nebari would destroy the subnet in {zone}, and what is in it."
    if count > len(own):
        yield f"{key} {change}, not {len(own)}, so Nebari would replace the node groups."


def subnets(legacy: Sequence[LegacyResource]) -> list[LegacyResource]:
    """Return the subnets in Nebari's order, which gave each its range."""

    def addresses(old: LegacyResource) -> IPv4Network:
        try:
            return IPv4Network(read(old, "cidr_block", str))
        except ValueError:
            raise damaged(old, "cidr_block") from None

    return sorted(of_type(legacy, "aws_subnet"), key=addresses)


def zones(legacy: Sequence[LegacyResource]) -> list[str]:
    return [read(old, "availability_zone", str) for old in subnets(legacy)]
