"""What a node runs as it first boots, as the MIME document that EKS and cloud-init read."""

import hashlib
import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from email.mime.multipart import MIMEMultipart
from email.mime.nonmultipart import MIMENonMultipart
from email.mime.text import MIMEText

from repot.components.kit import Taint


@dataclass(frozen=True, kw_only=True)
class Membership:
    """What a node of a custom image must be told. EKS tells only those of its own images."""

    cluster_name: str
    endpoint: str
    authority: str
    service_cidr: str
    labels: Mapping[str, str]
    taints: Sequence[Taint]


def user_data(command: str | None, membership: Membership | None) -> str:
    """Return a node's user data. The command runs before the node joins."""
    parts: list[MIMENonMultipart] = []
    if command:
        # cloud-init executes the part as a file, which must name its interpreter.
        parts.append(_script(command if command.startswith("#!") else f"#!/bin/bash\n{command}"))
    if membership:
        parts += _joining(membership)
    if not parts:
        return ""
    # The same on every run, and in no command, since a text cannot hold its own digest.
    boundary = hashlib.sha256((command or "").encode()).hexdigest()[:32]
    return MIMEMultipart(boundary=boundary, _subparts=parts).as_string()


def _script(text: str) -> MIMEText:
    # UTF-8 goes as base64. As plain text, accents and carriage returns would not survive.
    charset = "us-ascii" if text.isascii() and "\r" not in text else "utf-8"
    return MIMEText(text, "x-shellscript", charset)


def _joining(node: Membership) -> list[MIMENonMultipart]:
    """Return the parts that join a node to its cluster.

    An image's ID does not say which Amazon Linux it is, so there is a part for each.
    """
    flags = ["--node-labels=" + ",".join(f"{key}={value}" for key, value in node.labels.items())]
    if node.taints:
        taints = (f"{each.key}={each.value}:{each.effect}" for each in node.taints)
        flags.append("--register-with-taints=" + ",".join(taints))
    cluster = {
        "name": node.cluster_name,
        "apiServerEndpoint": node.endpoint,
        "certificateAuthority": node.authority,
        "cidr": node.service_cidr,
    }
    config = {
        "apiVersion": "node.eks.aws/v1alpha1",
        "kind": "NodeConfig",
        "spec": {"cluster": cluster, "kubelet": {"flags": flags}},
    }
    for_nodeadm = MIMENonMultipart("application", "node.eks.aws")
    for_nodeadm.set_payload(json.dumps(config) + "\n")
    bootstrap = [
        *("/etc/eks/bootstrap.sh", node.cluster_name),
        *("--apiserver-endpoint", node.endpoint),
        *("--b64-cluster-ca", node.authority),
        *("--kubelet-extra-args", " ".join(flags)),
    ]
    return [for_nodeadm, _script(f"#!/bin/bash\ncommand -v nodeadm || {shlex.join(bootstrap)}\n")]
