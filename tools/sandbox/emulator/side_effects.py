"""What EKS makes in other services of the account, and removes again."""

from moto.autoscaling.models import autoscaling_backends
from moto.ec2.exceptions import InvalidSubnetIdError
from moto.ec2.models import ec2_backends
from moto.ec2.models.instance_types import INSTANCE_TYPES

from .records import ACCOUNT, Json, Refusal


class SideEffects:
    def __init__(self, region: str) -> None:
        self._ec2 = ec2_backends[ACCOUNT][region]
        self._autoscaling = autoscaling_backends[ACCOUNT][region]

    def add_security_group(self, cluster: str, subnets: list[str]) -> Json:
        """Returns what that adds to the cluster's VPC settings."""
        vpc = self._vpc_of(subnets)
        group = self._ec2.create_security_group(f"eks-cluster-sg-{cluster}", "Made by EKS", vpc)
        return {"vpcId": vpc, "clusterSecurityGroupId": group.id}

    def remove_security_group(self, identifier: str) -> None:
        self._ec2.delete_security_group(group_id=identifier)

    def require_instance_types(self, names: list[str]) -> None:
        if unknown := [each for each in names if each not in INSTANCE_TYPES]:
            raise Refusal(f"The following supplied instance types do not exist: {unknown}")

    def launch_template(self, reference: Json) -> Json:
        """EKS answers with both the ID and the name, whichever it was given."""
        for template in self._ec2.launch_templates.values():
            if template.id == reference.get("id") or template.name == reference.get("name"):
                return {"version": "1", **reference, "id": template.id, "name": template.name}
        raise Refusal(f"Launch template could not be found: {reference}")

    def add_scaling_group(self, name: str, subnets: list[str], scaling: Json) -> None:
        self._vpc_of(subnets)
        self._ec2.create_launch_template(name, "", {"InstanceType": "m5.xlarge"}, {})
        self._autoscaling.create_auto_scaling_group(
            name=name,
            availability_zones=[],
            desired_capacity=0,
            max_size=0,
            min_size=0,
            launch_config_name=None,
            launch_template={"LaunchTemplateName": name, "Version": "1"},
            vpc_zone_identifier=",".join(subnets),
            default_cooldown=None,
            health_check_period=0,
            health_check_type="EC2",
            load_balancers=[],
            target_group_arns=[],
            placement_group=None,
            termination_policies=[],
            tags=[],
        )
        self.resize_scaling_group(name, scaling)

    def resize_scaling_group(self, name: str, scaling: Json) -> None:
        # Set directly, because moto would launch instances for a desired capacity.
        group = self._autoscaling.autoscaling_groups[name]
        group.min_size, group.max_size = scaling["minSize"], scaling["maxSize"]
        group.desired_capacity = scaling["desiredSize"]

    def remove_scaling_group(self, name: str) -> None:
        del self._autoscaling.autoscaling_groups[name]
        self._ec2.delete_launch_template(name, None)

    def _vpc_of(self, subnets: list[str]) -> str:
        try:
            vpcs = {self._ec2.get_subnet(subnet).vpc_id for subnet in subnets}
        except InvalidSubnetIdError:
            raise Refusal(f"One of these subnets does not exist: {subnets}") from None
        if len(vpcs) != 1:
            raise Refusal("Subnets must be given, and belong to one VPC.")
        return str(vpcs.pop())
