"""What Nebari chose on AWS, and what its releases made differently."""

import base64
import re
import zlib
from collections.abc import Sequence
from typing import Any

from repot.clouds.aws.nebari_positions import zones
from repot.model.clouds.aws import DEVICE_PLUGIN, TAINT_EFFECTS
from repot.model.clouds.aws_quirks import (
    AwsQuirks,
    ImportedDevicePlugin,
    ImportedGroup,
    ImportedTemplate,
    settings_digest,
)
from repot.tfstate.attributes import items, of_type, read
from repot.tfstate.resources import LegacyResource

_POD = "spec.template.spec"
_PLUGINS_GROUPS = (
    f"{_POD}.affinity.node_affinity.required_during_scheduling_ignored_during_execution"
    ".node_selector_term.match_expressions.values"
)
_SCRIPT = r'\n--//\nContent-Type: text/x-shellscript; charset="[\w-]+"\n'
# Strict, so that nothing of an operator's own can reach the lock.
_USER_DATA = re.compile(
    r'MIME-Version: 1\.0\nContent-Type: multipart/mixed; boundary="//"\n\n'
    rf"(?:{_SCRIPT}\n(?P<command>.*?)\n)?\n\n"
    rf"(?:{_SCRIPT}#![\w/]+\nset -\w+\n\n/etc/eks/bootstrap\.sh [\w-]+"
    r" --b64-cluster-ca (?P<authority>\S+) --apiserver-endpoint (?P<endpoint>\S+)\n)?"
    r"\n\n --//\n",
    re.DOTALL,
)


def quirks(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    found: dict[str, Any] = {"device_plugin": _device_plugin(legacy)}
    for cluster in of_type(legacy, "aws_eks_cluster"):
        found |= _identities(legacy, read(cluster, "name", str))
        found["kubernetes_version"] = read(cluster, "version", str) or None
        found["node_groups"] = {
            read(old, "node_group_name", str): _group(legacy, old, cluster)
            for old in of_type(legacy, "aws_eks_node_group")
        }
    for group in of_type(legacy, "aws_security_group"):
        rules = items(group, "ingress", dict) + items(group, "egress", dict)
        found["described_rules"] = any(rule.get("description") for rule in rules)
    return AwsQuirks(zones=zones(legacy), **found).for_lock()


def looked_up(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    found: dict[str, Any] = {"availability_zones": zones(legacy)}
    for cluster in of_type(legacy, "aws_eks_cluster"):
        found["kubernetes_version"] = read(cluster, "version", str)
    return {f"amazon_web_services.{key}": value for key, value in found.items() if value}


def _identities(legacy: Sequence[LegacyResource], cluster: str) -> dict[str, Any]:
    """Return the quirks of the autoscaling policy, the roles and the add-on that may use one."""
    boundaries = {
        read(old, "name", str).removeprefix(f"{cluster}-"): read(old, "permissions_boundary", str)
        for old in of_type(legacy, "aws_iam_role")
    }
    found: dict[str, Any] = {"ebs_role": "unused" if "ebs-csi-driver" in boundaries else "absent"}
    if "" in (boundaries.get("ebs-csi-driver"), boundaries.get("cluster-autoscaler")):
        found["boundary_without_pods"] = boundaries.get("eks-cluster-role") or None
    for policy in of_type(legacy, "aws_iam_policy"):
        if (name := read(policy, "name", str)).startswith(f"eks-worker-autoscaling-{cluster}"):
            found["autoscaling_policy_name"] = name
    for addon in of_type(legacy, "aws_eks_addon"):
        if read(addon, "addon_name", str) == "aws-ebs-csi-driver":
            settings = read(addon, "configuration_values", str)
            found["default_storage_class"] = "defaultStorageClass" in settings
            if found["ebs_role"] == "unused" and read(addon, "service_account_role_arn", str):
                found["ebs_role"] = "used"
    return found


def _group(
    legacy: Sequence[LegacyResource], old: LegacyResource, cluster: LegacyResource
) -> ImportedGroup:
    effects = {on_aws: name for name, on_aws in TAINT_EFFECTS.items()}
    templates = [
        _template(each)
        for each in of_type(legacy, "aws_launch_template")
        if read(each, "id", str) == read(old, "launch_template.id", str)
    ]
    subnets = items(old, "subnet_ids", str)
    return ImportedGroup(
        ami_type=read(old, "ami_type", str),
        instance_types=items(old, "instance_types", str),
        spot=read(old, "capacity_type", str) == "SPOT",
        single_subnet=len(subnets) < len(items(cluster, "vpc_config.subnet_ids", str)),
        taints=sorted(
            f"{each.get('key')}={each.get('value') or ''}:{effects.get(str(each.get('effect')))}"
            for each in items(old, "taint", dict)
        ),
        launch_template=templates[0] if templates else None,
    )


def _template(old: LegacyResource) -> ImportedTemplate:
    name = read(old, "name", str)
    try:
        layout = base64.b64decode(read(old, "user_data", str), validate=True).decode()
    except ValueError:
        return ImportedTemplate(name=name)
    parts = _USER_DATA.fullmatch(layout)
    if parts is None:
        return ImportedTemplate(name=name)
    for part in ("endpoint", "authority", "command"):  # From the end, so that offsets hold.
        if parts[part] is not None:
            layout = f"{layout[: parts.start(part)]}${part}{layout[parts.end(part) :]}"
    digest = settings_digest(name, parts["command"], read(old, "image_id", str) or None)
    return ImportedTemplate(name=name, layout=layout, settings=digest)


def _device_plugin(legacy: Sequence[LegacyResource]) -> ImportedDevicePlugin | None:
    for old in of_type(legacy, "kubernetes_daemonset"):
        if read(old, "metadata.name", str) == DEVICE_PLUGIN:
            tolerations = items(old, f"{_POD}.toleration", dict)
            return ImportedDevicePlugin(
                groups=sorted(items(old, _PLUGINS_GROUPS, str), key=_order_in_set),
                tolerated=[str(each.get("key")) for each in tolerations],
            )
    return None


def _order_in_set(text: str) -> str:
    """Return a sort key.

    State lists a set alphabetically, but the provider sent it to the cluster in this order.
    """
    return str(zlib.crc32(text.encode()))
