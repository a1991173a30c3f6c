"""An EKS cluster and an Elastic File System, in a network whose IDs are Outputs."""

import pulumi
import pulumi_aws as aws

from repot.components import AwsCluster, AwsClusterArgs, Efs, EfsArgs, ExistingNetwork

region = pulumi.Config("aws").require("region")

vpc = aws.ec2.Vpc("lab", cidr_block="10.20.0.0/16", enable_dns_hostnames=True)
gateway = aws.ec2.InternetGateway("lab", vpc_id=vpc.id)
routes = aws.ec2.RouteTable(
    "lab", vpc_id=vpc.id, routes=[{"cidr_block": "0.0.0.0/0", "gateway_id": gateway.id}]
)
subnet_ids = {
    zone: aws.ec2.Subnet(
        zone,
        vpc_id=vpc.id,
        availability_zone=zone,
        cidr_block=f"10.20.{64 * position}.0/18",
        map_public_ip_on_launch=True,
    ).id
    for position, zone in enumerate([f"{region}a", f"{region}b"])
}
for zone, subnet_id in subnet_ids.items():
    aws.ec2.RouteTableAssociation(zone, subnet_id=subnet_id, route_table_id=routes.id)
inside = aws.ec2.SecurityGroup(
    "inside",
    vpc_id=vpc.id,
    ingress=[{"protocol": "-1", "from_port": 0, "to_port": 0, "cidr_blocks": [vpc.cidr_block]}],
)

network = ExistingNetwork(subnet_ids=subnet_ids, security_group_id=inside.id)
cluster = AwsCluster(
    "lab", AwsClusterArgs(project="lab", region=region, kubernetes_version="1.34", network=network)
)
homes = Efs("homes", EfsArgs(subnet_ids=subnet_ids, security_group_id=inside.id))

pulumi.export("kubeconfig", cluster.kubeconfig)
pulumi.export("node_role", cluster.node_role)
pulumi.export("nfs_server", homes.address)
