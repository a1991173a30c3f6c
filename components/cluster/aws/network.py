"""A VPC with a subnet for nodes in each zone, which is public or else behind a NAT gateway."""

import ipaddress
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_aws as aws

from repot.components.kit import Component
from repot.components.kit.inputs import SubnetIds
from repot.model.clouds.aws_network import PRIVATE_NODES_TAG, SMALLEST_PRIVATE_VPC, nat_name

_EVERYWHERE = "0.0.0.0/0"
# By these tags, Kubernetes chooses between a zone's subnets for each kind of load balancer.
_FOR_PUBLIC_BALANCERS = {"kubernetes.io/role/elb": "1"}
_FOR_INTERNAL_BALANCERS = {"kubernetes.io/role/internal-elb": "1"}
# The public subnets of a private network are eighths of one range. No region has more zones.
_PUBLIC_BITS = 3


@dataclass(frozen=True, kw_only=True)
class NewNetwork:
    """The settings of a VPC that repot makes."""

    zones: Sequence[str]
    """The zones, each of which gets a subnet for nodes. EKS needs two or more, and cannot change
    them."""
    cidr_block: str = "10.10.0.0/16"
    """The VPC's address range."""
    private_nodes: bool = False
    """Whether nodes have no public address, and reach the internet through a NAT gateway in each
    zone, which AWS charges for. It needs a range of /21 or larger, and cannot change later."""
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
    region: str
    layout: NewNetwork
    tags: Mapping[str, pulumi.Input[str]]


class Network(Component):
    """A VPC, whose `subnet_ids` are those for nodes. They and `nat_addresses` are by zone.

    Depend on the whole component to wait for its routes to the internet.
    """

    def __init__(
        self, name: str, args: NetworkArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:aws:Network", name, opts)
        self._args, is_private = args, args.layout.private_nodes
        self._ranges = _ranges(args.layout)
        self.nat_addresses: dict[str, pulumi.Output[str]] = {}
        self._vpc = aws.ec2.Vpc(
            name,
            cidr_block=args.layout.cidr_block,
            enable_dns_support=True,
            enable_dns_hostnames=True,
            tags=self._tags(use="shared") | ({PRIVATE_NODES_TAG: "true"} if is_private else {}),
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
        routes = dict.fromkeys(args.layout.zones, self._routes)
        if is_private:
            routes = {zone: self._routes_through_nat(zone) for zone in args.layout.zones}
            self._s3_endpoint(routes)
        self.subnet_ids = {zone: self._node_subnet(zone, table) for zone, table in routes.items()}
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

    def _node_subnet(self, zone: str, routes: aws.ec2.RouteTable) -> pulumi.Output[str]:
        layout = self._args.layout
        position = layout.zones.index(zone)
        tags = self._tags(f"-subnet-{position}", use="shared")
        if layout.private_nodes:
            tags |= _FOR_INTERNAL_BALANCERS
        subnet_id, _ = self._subnet(zone, zone, self._ranges[position], routes, tags)
        return subnet_id

    def _routes_through_nat(self, zone: str) -> aws.ec2.RouteTable:
        """Declare a zone's public subnet, the NAT gateway in it, and a table that leads there.

        With a gateway of its own, a zone outlives the others and pays for no traffic to them.
        """
        cluster, position = self._args.cluster_name, self._args.layout.zones.index(zone)
        public_range = list(self._ranges[-1].subnets(_PUBLIC_BITS))[position]
        tags = self._named(f"{cluster}-public-{zone}", use="shared") | _FOR_PUBLIC_BALANCERS
        subnet_id, way_out = self._subnet(f"public-{zone}", zone, public_range, self._routes, tags)
        name, tags = self.part(f"nat-{zone}"), self._named(nat_name(cluster, zone))
        address = aws.ec2.Eip(name, domain="vpc", tags=tags, opts=self.child())
        self.nat_addresses[zone] = address.public_ip
        gateway = aws.ec2.NatGateway(
            name,
            allocation_id=address.id,
            subnet_id=subnet_id,
            tags=tags,
            # It fails without the internet gateway, which cannot be detached while it exists.
            # Its address can serve only one gateway at a time.
            opts=self.child(depends_on=[way_out], delete_before_replace=True),
        )
        return aws.ec2.RouteTable(
            self.part(f"private-{zone}"),
            vpc_id=self._vpc.id,
            routes=[{"cidr_block": _EVERYWHERE, "nat_gateway_id": gateway.id}],
            tags=self._named(f"{cluster}-private-{zone}"),
            opts=self.child(),
        )

    def _s3_endpoint(self, routes: Mapping[str, aws.ec2.RouteTable]) -> None:
        """Declare a free route to the region's S3, which also holds the layers of ECR's images."""
        aws.ec2.VpcEndpoint(
            self.part("s3"),
            vpc_id=self._vpc.id,
            service_name=f"com.amazonaws.{self._args.region}.s3",
            vpc_endpoint_type="Gateway",
            route_table_ids=[routes[zone].id for zone in sorted(routes)],
            tags=self._named(f"{self._args.cluster_name}-s3"),
            opts=self.child(),
        )

    def _subnet(
        self,
        part: str,
        zone: str,
        addresses: ipaddress.IPv4Network,
        routes: aws.ec2.RouteTable,
        tags: Mapping[str, pulumi.Input[str]],
    ) -> tuple[pulumi.Output[str], aws.ec2.RouteTableAssociation]:
        subnet_id: pulumi.Output[str] = aws.ec2.Subnet(
            self.part(part),
            vpc_id=self._vpc.id,
            availability_zone=zone,
            cidr_block=str(addresses),
            map_public_ip_on_launch=not self._args.layout.private_nodes,
            tags=tags,
            # A subnet keeps its range when the zones are listed in another order.
            opts=self.child(ignore_changes=["cidrBlock"]),
        ).id
        association = aws.ec2.RouteTableAssociation(
            self.part(part), subnet_id=subnet_id, route_table_id=routes.id, opts=self.child()
        )
        return subnet_id, association

    def _named(self, name: str, use: str | None = None) -> dict[str, pulumi.Input[str]]:
        """Return tags with a `Name` that no given tag replaces, since `recover` searches by it."""
        return self._tags(use=use) | {"Name": name}

    def _tags(self, suffix: str = "", use: str | None = None) -> dict[str, pulumi.Input[str]]:
        """Return a resource's tags. By `use`, Kubernetes finds where to put load balancers."""
        cluster = self._args.cluster_name
        found_by = {f"kubernetes.io/cluster/{cluster}": use} if use else {}
        return {"Name": cluster + suffix, **self._args.tags, **found_by}

    def _all_traffic(self, direction: str, cidr_block: str) -> Any:
        """Return a rule for either direction, which the SDK gives two types of the same fields."""
        rule = {"protocol": "-1", "from_port": 0, "to_port": 0, "cidr_blocks": [cidr_block]}
        if self._args.layout.described_rules:
            rule["description"] = f"Allow all ports and protocols to {direction} the security group"
        return rule


def _ranges(layout: NewNetwork) -> list[ipaddress.IPv4Network]:
    """Divide the VPC's range into quarters, or into more parts if there are more to place.

    Each zone's nodes get one. With private nodes, the last is for all the public subnets.
    """
    whole, needed = ipaddress.IPv4Network(layout.cidr_block), len(layout.zones)
    if layout.private_nodes:
        if whole.prefixlen > SMALLEST_PRIVATE_VPC or needed >= 2**_PUBLIC_BITS:
            raise pulumi.RunError(
                f"Private nodes need a `cidr_block` of /{SMALLEST_PRIVATE_VPC} or larger, and "
                f"fewer than {2**_PUBLIC_BITS} zones. This network is {whole}, in {needed} zones."
            )
        needed += 1
    return list(whole.subnets(max(2, (needed - 1).bit_length())))
