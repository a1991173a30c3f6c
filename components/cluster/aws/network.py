"""A VPC with one public subnet in each zone."""

import ipaddress
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_aws as aws

from repot.components.kit import Component
from repot.components.kit.inputs import SubnetIds

_EVERYWHERE = "0.0.0.0/0"


@dataclass(frozen=True, kw_only=True)
class NewNetwork:
    """The settings of a VPC that repot makes."""

    zones: Sequence[str]
    """The zones, each of which gets a public subnet. EKS needs two or more, and cannot change
    them."""
    cidr_block: str = "10.10.0.0/16"
    """The VPC's address range."""
    described_rules: bool = True
    """Whether the security group's rules have descriptions, which early releases of Nebari left
    out."""


@dataclass(frozen=True, kw_only=True)
class ExistingNetwork:
    """The subnets and the security group of a VPC that exists already."""

    subnet_ids: SubnetIds
    """The subnets of the control plane and the nodes, in two zones or more. They are a list, a
    mapping by any lasting names, or one Output with a list."""
    subnet_count: int | None = None
    """The number of subnets, where `subnet_ids` is one Output."""
    security_group_id: pulumi.Input[str]
    """The control plane's security group."""


@dataclass(frozen=True, kw_only=True)
class NetworkArgs:
    """The arguments of `Network`."""

    cluster_name: str
    layout: NewNetwork
    tags: Mapping[str, pulumi.Input[str]]


class Network(Component):
    """A VPC, whose `subnet_ids` are by zone.

    Depend on the whole component to wait for its route to the internet.
    """

    def __init__(
        self, name: str, args: NetworkArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:aws:Network", name, opts)
        self._args = args
        self._vpc = aws.ec2.Vpc(
            name,
            cidr_block=args.layout.cidr_block,
            enable_dns_support=True,
            enable_dns_hostnames=True,
            tags=self._tags(use="shared"),
            opts=self.child(),
        )
        gateway = aws.ec2.InternetGateway(
            name, vpc_id=self._vpc.id, tags=self._tags(), opts=self.child()
        )
        self._routes = aws.ec2.RouteTable(
            name,
            vpc_id=self._vpc.id,
            routes=[{"cidr_block": _EVERYWHERE, "gateway_id": gateway.id}],
            tags=self._tags(),
            opts=self.child(),
        )
        self.subnet_ids = {zone: self._subnet(zone) for zone in args.layout.zones}
        self.security_group_id: pulumi.Output[str] = aws.ec2.SecurityGroup(
            name,
            name=args.cluster_name,
            description="Main security group for infrastructure deployment",
            vpc_id=self._vpc.id,
            ingress=[self._all_traffic("enter", args.layout.cidr_block)],
            egress=[self._all_traffic("exit", _EVERYWHERE)],
            tags=self._tags(use="owned"),
            opts=self.child(),
        ).id
        self.register_outputs({})

    def _subnet(self, zone: str) -> pulumi.Output[str]:
        layout = self._args.layout
        position = layout.zones.index(zone)
        # Quarters, unless there are more than four zones.
        bits = max(2, (len(layout.zones) - 1).bit_length())
        ranges = list(ipaddress.ip_network(layout.cidr_block).subnets(bits))
        subnet_id: pulumi.Output[str] = aws.ec2.Subnet(
            self.part(zone),
            vpc_id=self._vpc.id,
            availability_zone=zone,
            cidr_block=str(ranges[position]),
            map_public_ip_on_launch=True,
            tags=self._tags(f"-subnet-{position}", use="shared"),
            # A subnet keeps its range when the zones are listed in another order.
            opts=self.child(ignore_changes=["cidrBlock"]),
        ).id
        aws.ec2.RouteTableAssociation(
            self.part(zone), subnet_id=subnet_id, route_table_id=self._routes.id, opts=self.child()
        )
        return subnet_id

    def _tags(self, suffix: str = "", use: str | None = None) -> dict[str, pulumi.Input[str]]:
        """Return a resource's tags. By `use`, Kubernetes finds where to put load balancers."""
        cluster = self._args.cluster_name
        found_by = {f"kubernetes.io/cluster/{cluster}": use} if use else {}
        return {"Name": cluster + suffix, **self._args.tags, **found_by}

    def _all_traffic(self, direction: str, cidr_block: str) -> dict[str, Any]:
        rule = {"protocol": "-1", "from_port": 0, "to_port": 0, "cidr_blocks": [cidr_block]}
        if self._args.layout.described_rules:
            rule["description"] = f"Allow all ports and protocols to {direction} the security group"
        return rule
