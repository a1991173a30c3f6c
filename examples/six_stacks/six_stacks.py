"""The whole platform on AWS with Pulumi's Automation API: python six_stacks.py REGION DOMAIN

Each stage is a stack, so that every provider is configured from an earlier one. Point the domain
at the load balancer when `ingress` has printed it.
"""

import sys
from functools import partial
from typing import Any

import pulumi
from pulumi import automation as auto

from repot import components as repot

VERSION = "1.34"
GENERAL = repot.Placement("eks.amazonaws.com/nodegroup", "general")
SITE = repot.Site(namespace="lab", release=repot.RELEASES["2027.1"], general=GENERAL)

Known = dict[str, Any]  # The settings, and the outputs of the stacks so far.


def cluster(known: Known) -> Known:
    args = repot.AwsClusterArgs(
        site=SITE, project="six", region=known["region"], kubernetes_version=VERSION
    )
    made = repot.AwsCluster("cluster", args)
    names = ("kubeconfig", "cluster_name", "subnet_ids", "security_group_id", "autoscaler_role_arn")
    return {name: getattr(made, name) for name in names}


def addons(known: Known) -> Known:
    autoscaler = repot.AutoscalerSettings(
        cluster_name=known["cluster_name"],
        region=known["region"],
        role_arn=known["autoscaler_role_arn"],
        kubernetes_version=VERSION,
    )
    args = repot.AddonsArgs(site=SITE, autoscaler=autoscaler, calico=True, encrypted_disks=True)
    return {"namespace": repot.Addons("addons", args, in_cluster(known)).namespace}


def ingress(known: Known) -> Known:
    args = repot.IngressArgs(site=SITE, host=known["domain"])
    made = repot.Ingress("traefik", args, in_cluster(known))
    return {"load_balancer": made.address, "certificate": made.certificate}


def storage(known: Known) -> Known:
    efs = repot.EfsArgs(
        subnet_ids=known["subnet_ids"], security_group_id=known["security_group_id"]
    )
    made = repot.Storage("storage", repot.StorageArgs(site=SITE, efs=efs), in_cluster(known))
    return {"home_claim": made.home_claim}


def identity(known: Known) -> Known:
    args = repot.IdentityArgs(site=SITE, host=known["domain"])
    made = repot.Identity("keycloak", args, in_cluster(known))
    return {"url": made.url, "root_password": made.root_password, "bot_password": made.bot_password}


def services(known: Known) -> Known:
    certificate = known["certificate"]
    keycloak = repot.keycloak_provider(
        "keycloak", url=known["url"], password=known["bot_password"], ca_bundle=certificate
    )
    args = repot.ServicesArgs(
        site=SITE,
        host=known["domain"],
        home_claim=known["home_claim"],
        ca_bundle=certificate,
        snapshot_driver="ebs.csi.aws.com",
    )
    return {"urls": repot.Services("services", args, in_cluster(known, keycloak)).urls}


def in_cluster(known: Known, *providers: pulumi.ProviderResource) -> pulumi.ResourceOptions:
    kubernetes = repot.kubernetes_provider(
        "kubernetes", cluster_identifier=known["cluster_name"], kubeconfig=known["kubeconfig"]
    )
    return pulumi.ResourceOptions(providers=[kubernetes, *providers])


STAGES = (cluster, addons, ingress, storage, identity, services)


def program(stage: Any, known: Known) -> None:
    for name, value in stage(known).items():
        pulumi.export(name, value)


def main(region: str, domain: str) -> None:
    known: Known = {"region": region, "domain": domain}
    for stage in STAGES:
        stack = auto.create_or_select_stack(stage.__name__, "six", partial(program, stage, known))
        stack.set_config("aws:region", auto.ConfigValue(region))
        for name, output in stack.up(refresh=True).outputs.items():
            known[name] = output.value
            if name in ("load_balancer", "urls"):
                print(f"{name}: {output.value}")


if __name__ == "__main__":
    main(*sys.argv[1:])
