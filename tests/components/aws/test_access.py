"""Who may do what: the roles on AWS, and the entries that admit people to the cluster."""

from tests.components.aws.declared import (
    CLUSTER,
    GOV_IAM,
    IAM,
    ISSUER,
    of_kind,
    policies_of,
    trusted_claims,
)


def test_the_ebs_driver_has_its_own_role_on_both_releases(usual, unusual):
    for declared in (usual, unusual):
        addon = declared["aws:eks/addon:Addon", "cluster-aws-ebs-csi-driver"]
        assert addon.plain["serviceAccountRoleArn"] == "cluster-ebs-arn"
        assert trusted_claims(declared, "cluster-ebs") == {
            f"{ISSUER}:aud": "sts.amazonaws.com",
            f"{ISSUER}:sub": "system:serviceaccount:kube-system:ebs-csi-controller-sa",
        }


def test_the_right_to_scale_is_the_nodes_or_else_the_autoscalers(usual, unusual):
    policy = "cluster-autoscaling-arn"

    assert policy in policies_of(usual, "demo-dev-eks-node-group-role")
    assert policy not in policies_of(unusual, "aawslab-dev-eks-node-group-role")
    assert policies_of(unusual, "aawslab-dev-cluster-autoscaler") == {policy}


def test_account_settings_reach_every_role(unusual):
    roles = [each.plain for each in of_kind(unusual, "Role")]

    assert [each["permissionsBoundary"] for each in roles] == [f"{GOV_IAM}:policy/fence"] * 4
    assert {each["tags"]["Owner"] for each in roles} == {"lab"}
    assert policies_of(unusual, "aawslab-dev-ebs-csi-driver") == {
        "arn:aws-us-gov:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
    }


def test_an_admin_gets_an_entry_and_the_creator_keeps_access(usual):
    [entry], [grant] = of_kind(usual, "AccessEntry"), of_kind(usual, "AccessPolicyAssociation")

    assert entry.plain["principalArn"] == f"{IAM}:role/platform-admins"
    assert grant.plain["policyArn"].endswith("cluster-access-policy/AmazonEKSClusterAdminPolicy")
    assert entry.urn in grant.dependencies
    assert usual[CLUSTER].plain["accessConfig"] == {
        "authenticationMode": "API_AND_CONFIG_MAP",
        "bootstrapClusterCreatorAdminPermissions": True,
    }
    assert usual[CLUSTER].ignore_changes == ["accessConfig.bootstrapClusterCreatorAdminPermissions"]


def test_without_admins_the_authentication_mode_is_left_as_it_is(unusual):
    assert "accessConfig" not in unusual[CLUSTER].plain


def test_the_creator_gets_no_second_entry(from_args):
    admitted = [each.plain["principalArn"] for each in of_kind(from_args, "AccessEntry")]

    assert admitted == [f"{IAM}:user/Admin"]
