"""Calico, which enforces NetworkPolicies on EKS. The VPC's own plugin still gives the addresses.

EKS's own enforcement passes over pods that no Deployment owns, and those are all of the users'.
"""

from dataclasses import replace

import pulumi

from repot.components.kit import Chart, ChartArgs, Component, Site
from repot.components.kit.workload import requests


class Calico(Component):
    """The Calico operator, in a namespace of its own, and the installation that it runs."""

    def __init__(self, name: str, site: Site, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("repot:addons:Calico", name, opts)
        placed = site.general.node_selector
        values = {
            "installation": {
                "kubernetesProvider": "EKS",
                "cni": {"type": "AmazonVPC"},
                "controlPlaneNodeSelector": placed,
                "registry": "quay.io/",
            },
            "nodeSelector": placed,
            **requests("20m", "128Mi"),
            # Plain NetworkPolicies need none of these.
            **{part: {"enabled": False} for part in ("apiServer", "goldmane", "whisker")},
        }
        chart = ChartArgs(
            site=replace(site, namespace="tigera-operator"),
            chart="calico",
            release_name="calico",
            values=values,
            creates_namespace=True,
        )
        Chart(name, chart, self.child())
        self.register_outputs({})
