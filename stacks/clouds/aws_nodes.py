"""EKS node groups, from the config and from what an import kept of each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from packaging.version import Version

from repot.components import GpuNodes, Site
from repot.config.aws import AmazonWebServices, AwsNodeGroup, LaunchTemplate
from repot.errors import RepotError
from repot.model.clouds.aws import (
    GENERAL_SUBNET,
    LAST_AL2_VERSION,
    autoscaler_has_role,
    is_arm,
)
from repot.model.clouds.aws_quirks import (
    AwsQuirks,
    ImportedGroup,
    ImportedTemplate,
    settings_digest,
)
from repot.model.upgrades import NETWORK, NODES
from repot.stacks.clouds.live import node_counts
from repot.stacks.clouds.nodes import taints
from repot.stacks.context import Context

if TYPE_CHECKING:
    from repot.components.cluster.aws import LaunchTemplateSpec, NodeGroupSpec

_PIN = "general_subnet"


def node_groups(
    context: Context,
    settings: AmazonWebServices,
    kept: AwsQuirks,
    details: Mapping[str, str],
    subnets: Sequence[str],
) -> dict[str, NodeGroupSpec]:
    """Return each node group's settings.

    `details` is from `unmanaged_user_data` and `pin_without_lock`.
    """
    from repot.components.cluster.aws import NodeGroupSpec

    counts, specs = node_counts(), {}
    for name, group in settings.node_groups.items():
        was = kept.node_groups.get(name)
        template = _template(context, group, was.launch_template if was else None)
        if template and _detail_key(name) in details:
            template = replace(template, manages_user_data=False)
        spec = NodeGroupSpec(
            instance_types=group.instance_types,
            min_nodes=group.min_nodes,
            max_nodes=group.max_nodes,
            taints=taints(group),
            gpu=group.gpu,
            spot=group.spot,
            single_subnet=group.single_subnet,
            subnet=_subnet(context, name, group, subnets, details.get(_PIN)),
            disk_gib=group.disk_size or NodeGroupSpec.disk_gib,
            current_nodes=counts.get(name),
            launch_template=template,
        )
        if was and NODES in context.upgrades.done and was.ami_type.startswith("AL2_"):
            was = None
        specs[name] = replace(spec, ami_type=_ami_type(context.site, name, spec, was))
    return specs


def pin_without_lock(
    context: Context, settings: AmazonWebServices, subnets: Sequence[str]
) -> dict[str, str]:
    """Return the detail that records the subnet of `general`, where no lock file has looked it up.

    A deployment that was made without one keeps all its subnets.
    """
    general, last = settings.node_groups["general"], context.last_output("cluster", "details")
    if general.subnet or general.single_subnet:
        return {}
    if isinstance(last, Mapping):
        return {_PIN: last[_PIN]} if _PIN in last else {}
    return {} if context.lock else {_PIN: subnets[0]}


def _subnet(
    context: Context, name: str, group: AwsNodeGroup, subnets: Sequence[str], pin: str | None
) -> str | None:
    own_choice = (context.lock and context.lock.looked_up.get(GENERAL_SUBNET)) or pin
    wanted = group.subnet or (pin if name == "general" else None)
    if wanted is None or wanted in subnets:
        return wanted
    if name == "general" and wanted == own_choice:  # The network has changed: the guard judges it.
        return subnets[0]
    raise RepotError(
        f"`amazon_web_services.node_groups.{name}.subnet` must be one of: {', '.join(subnets)}."
    )


def require_images(version: str, groups: Mapping[str, NodeGroupSpec], kept: AwsQuirks) -> None:
    """Refuse to make a node group whose image EKS does not offer for this version.

    Nebari could upgrade a control plane past its nodes. Those may stay, but not be remade.
    """
    if Version(version) <= Version(LAST_AL2_VERSION):
        return
    for name, spec in groups.items():
        stays = version == kept.kubernetes_version and _is_as_made(spec, kept.node_groups.get(name))
        if str(spec.ami_type).startswith("AL2_") and not stays:
            raise RepotError(
                f"`amazon_web_services.kubernetes_version` must be {LAST_AL2_VERSION} or lower to "
                f"make or upgrade the node group {name}: it runs on Amazon Linux 2, which EKS "
                f"does not offer for {version}. `repot upgrade nodes` moves it on."
            )


def unmanaged_user_data(
    context: Context, settings: AmazonWebServices, kept: AwsQuirks
) -> dict[str, str]:
    """Return a detail to export for each template whose user data the import could not take apart.

    That is left as it is until the group's settings first differ from those of the import.
    """
    last, found = context.last_output("cluster", "details"), {}
    for name, was in kept.node_groups.items():
        group, template = settings.node_groups.get(name), was.launch_template
        if group and group.launch_template and template and not template.layout:
            digest = _digest(template, group.launch_template)
            if not isinstance(last, Mapping) or last.get(_detail_key(name)) == digest:
                found[_detail_key(name)] = digest
    return found


def gpu_nodes(settings: AmazonWebServices, kept: AwsQuirks) -> GpuNodes | None:
    with_gpus = {name: group for name, group in settings.node_groups.items() if group.gpu}
    if not with_gpus:
        return None
    args = GpuNodes(groups=list(with_gpus))
    was = kept.device_plugin
    if was and set(with_gpus) <= set(was.groups) and not _gpus_were_edited(settings, kept):
        return replace(args, groups=was.groups, tolerates_dedicated="dedicated" in was.tolerated)
    return replace(args, taints=[taint for group in with_gpus.values() for taint in taints(group)])


def _gpus_were_edited(settings: AmazonWebServices, kept: AwsQuirks) -> bool:
    for name, group in settings.node_groups.items():
        if was := kept.node_groups.get(name):
            now = sorted(f"{each.key}={each.value}:{each.effect}" for each in taints(group))
            switched = was.ami_type != "CUSTOM" and _has_gpu_driver(was.ami_type) != group.gpu
            if switched or (group.gpu and now != was.taints):
                return True
    return False


def _ami_type(site: Site, name: str, spec: NodeGroupSpec, was: ImportedGroup | None) -> str:
    """Return a group's type of image.

    An adopted group keeps its own while that suits it, and its Amazon Linux after that.
    """
    from repot.components.cluster.aws.nodes import ami_type

    has_own_image = spec.launch_template and spec.launch_template.ami_id
    if was is None or was.ami_type in ("", "CUSTOM") or has_own_image:
        return ami_type(name, spec, site.release.amazon_linux)
    same_cpu = all(is_arm(each) == ("ARM" in was.ami_type) for each in spec.instance_types)
    if same_cpu and spec.gpu == _has_gpu_driver(was.ami_type):
        return was.ami_type
    linux = was.ami_type.partition("_")[0]
    return ami_type(name, spec, linux if linux in ("AL2", "AL2023") else site.release.amazon_linux)


def _has_gpu_driver(ami_type: str) -> bool:
    return "GPU" in ami_type or "NVIDIA" in ami_type


def _is_as_made(spec: NodeGroupSpec, was: ImportedGroup | None) -> bool:
    return was is not None and (
        (spec.ami_type, list(spec.instance_types), spec.spot, spec.single_subnet)
        == (was.ami_type, was.instance_types, was.spot, was.single_subnet)
        and (spec.subnet, spec.disk_gib) == (None, type(spec).disk_gib)
        and bool(spec.launch_template) == bool(was.launch_template)
    )


def _template(
    context: Context, group: AwsNodeGroup, was: ImportedTemplate | None
) -> LaunchTemplateSpec | None:
    from repot.components.cluster.aws import LaunchTemplateSpec

    # Encrypting an older group's disks replaces its nodes.
    spec = LaunchTemplateSpec(encrypted=context.has_taken(NETWORK))
    hops = 1 if autoscaler_has_role(context.site.release) else 2
    if (wanted := group.launch_template) is None:
        return replace(spec, metadata_hops=hops, is_plain=True) if spec.encrypted else None
    spec = replace(spec, command=_command(wanted), ami_id=wanted.ami_id)
    if was is None:
        return replace(spec, metadata_hops=hops)
    # Other bytes would make a new version of the template, which replaces every node.
    layout = was.layout if was.settings == _digest(was, wanted) else None
    return replace(
        spec, name=was.name, layout=layout, network_security_group=True, tags_in_metadata=True
    )


def _command(template: LaunchTemplate) -> str | None:
    command = template.pre_bootstrap_command
    return None if command is None else command.get_secret_value()


def _digest(was: ImportedTemplate, wanted: LaunchTemplate) -> str:
    return settings_digest(was.name, _command(wanted), wanted.ami_id)


def _detail_key(group_name: str) -> str:
    return f"user_data:{group_name}"
