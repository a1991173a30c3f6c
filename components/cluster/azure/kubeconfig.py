"""The kubeconfig of an AKS cluster."""

import base64
from collections.abc import Sequence
from typing import Any

import pulumi
from pulumi_azure_native import containerservice as aks
from ruamel.yaml import YAML

from repot.model.clouds.azure import LOGIN_COMMAND
from repot.model.kubeconfig import kubeconfig_text, signed_in_by


def kubeconfig(
    parent: pulumi.Resource, resource_group: str, name: str, cluster_id: pulumi.Output[str]
) -> pulumi.Output[str]:
    """Return a kubeconfig with no credentials.

    Only the call that issues those gives the cluster's certificate authority.
    """
    issued = aks.list_managed_cluster_user_credentials_output(
        resource_group_name=resource_group,
        resource_name=cluster_id.apply(lambda _: name),  # Not before the cluster exists.
        opts=pulumi.InvokeOutputOptions(parent=parent),
    )
    return pulumi.Output.all(cluster_id, issued.kubeconfigs).apply(
        lambda known: _without_credentials(name, known[0], known[1])
    )


def _without_credentials(name: str, cluster_id: str, issued: Sequence[Any]) -> str:
    theirs = YAML(typ="safe").load(base64.b64decode(issued[0]["value"]))["clusters"][0]["cluster"]
    # Azure and Terraform spell this part differently.
    user = signed_in_by(LOGIN_COMMAND, cluster_id.replace("/resourcegroups/", "/resourceGroups/"))
    return kubeconfig_text(name, theirs["server"], theirs["certificate-authority-data"], user)
