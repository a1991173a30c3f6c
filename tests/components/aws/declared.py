"""Two configs on AWS, what AWS would answer, and ways to read what is declared."""

import json

from tests.components.conftest import Deployed

BLOCK = "amazon_web_services"
IAM = "arn:aws:iam::123456789012"
KEY = "arn:aws-us-gov:kms:us-gov-west-1:123456789012:key/one"
GOV_IAM = "arn:aws-us-gov:iam::123456789012"
ISSUER = "oidc.example.com/id/1"
CLUSTER = "aws:eks/cluster:Cluster", "cluster"
GROUPS = {
    "general": {"instance": "m5.2xlarge", "min_nodes": 1, "max_nodes": 1},
    "user": {"instance": "m5.xlarge", "max_nodes": 5},
    "worker": {"instance": "m5.xlarge", "max_nodes": 5},
}
GPU = {"instance": "g5.xlarge", "gpu": True, "taints": ["nvidia.com/gpu=present:NoSchedule"]}
COMMAND = "#!/bin/sh\necho $HOME\n"
TEMPLATE = "aws:ec2/launchTemplate:LaunchTemplate"
UNUSUAL = {
    "project_name": "awslab",
    "nebari_version": "2026.3.1",
    "storage.type": "nfs",
    BLOCK: {
        "region": "us-gov-west-1",
        "kubernetes_version": "1.34",
        "existing_subnet_ids": ["subnet-b", "subnet-a"],
        "existing_security_group_id": "sg-1",
        "eks_endpoint_access": "private",
        "eks_kms_arn": KEY,
        "permissions_boundary": f"{GOV_IAM}:policy/fence",
        "tags": {"Owner": "lab"},
        "node_groups": {
            "general": {"instance": "m7g.large", "min_nodes": 2, "max_nodes": 3},
            "user": {"instance": "m5.xlarge", "min_nodes": 1, "max_nodes": 5},
            "worker": {"instance": "m5.large, m6i.large", "spot": True, "single_subnet": True},
            "own": GROUPS["user"]
            | {"launch_template": {"ami_id": "ami-1", "pre_bootstrap_command": COMMAND}},
            "gpu": GPU | {"taints": [*GPU["taints"], "ml:NoExecute", "a=b:PreferNoSchedule"]},
        },
    },
}


class OnAws(Deployed):
    def resource(self, new):
        identifier, outputs = super().resource(new)
        is_issuer = new.type.endswith("OpenIdConnectProvider")
        return identifier, outputs | {
            "arn": f"{IAM}:oidc-provider/{ISSUER}" if is_issuer else f"{new.name}-arn",
            "certificateAuthority": {"data": "Q0E="},
            "dnsName": "fs.example.com",
            "endpoint": "https://eks.example.com",
            "identities": [{"oidcs": [{"issuer": f"https://{ISSUER}"}]}],
            "kubernetesNetworkConfig": {"serviceIpv4Cidr": "172.20.0.0/16"},
            "latestVersion": 3,
            "repositoryUrl": "ecr.example.com/lab",
            "resources": [{"autoscalingGroups": [{"name": f"{new.name}-asg"}]}],
        }


def of_kind(declared, kind):
    return [each for each in declared if each.custom and each.type.endswith(f":{kind}")]


def group(declared, name):
    return declared["aws:eks/nodeGroup:NodeGroup", f"cluster-{name}"]


def policies_of(declared, role):
    attached = [each.plain for each in of_kind(declared, "RolePolicyAttachment")]
    return {each["policyArn"] for each in attached if each["role"] == role}


def trusted_claims(declared, role):
    trust = json.loads(declared["aws:iam/role:Role", role].plain["assumeRolePolicy"])
    return trust["Statement"][0]["Condition"]["StringEquals"]
