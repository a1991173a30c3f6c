"""Declares the NetworkPolicies that say where users' pods may connect."""

from urllib.parse import urlsplit

import pulumi

from repot.components.services.network_policies import NetworkPolicies, NetworkPoliciesArgs
from repot.stacks.context import Context


def declare(context: Context, opts: pulumi.ResourceOptions) -> None:
    store = context.config.object_storage
    endpoint = urlsplit(store.endpoint) if store and store.endpoint else None
    args = NetworkPoliciesArgs(
        site=context.site,
        cluster_ranges=context.capabilities.address_ranges,
        object_store_port=(endpoint.port or (80 if endpoint.scheme == "http" else 443))
        if endpoint
        else None,
    )
    NetworkPolicies("network-policies", args, opts)
