"""Kuberhealthy, which asks each service every five minutes whether it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Chart, ChartArgs, Component, Site, Values
from repot.model import kuberhealthy

_THRESHOLDS = {"COUNT": "5", "SECONDS": "1", "PASSING_PERCENT": "80"}


@dataclass(frozen=True, kw_only=True)
class HealthchecksArgs:
    """The arguments of `Healthchecks`."""

    site: Site
    chart_version: str | None = None  # With none, it is the release's.
    targets: Mapping[str, str]  # An address inside the cluster, by service.
    prometheus_release: str | None = None  # The one that is to scrape the results.


class Healthchecks(Component):
    """The Kuberhealthy operator, with a check for each service."""

    def __init__(
        self, name: str, args: HealthchecksArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__(kuberhealthy.COMPONENT, name, opts)
        site, pin = args.site, args.site.release.charts["kuberhealthy"]
        chart_args = ChartArgs(
            site=site,
            chart=replace(pin, version=args.chart_version or pin.version),
            release_name=kuberhealthy.RELEASE,
            values=_values(args),
        )
        chart = Chart(name, chart_args, self.child())
        for service, url in args.targets.items():
            k8s.apiextensions.CustomResource(
                self.part(service),
                api_version=kuberhealthy.API_VERSION,
                kind=kuberhealthy.CHECK_KIND,
                metadata=site.metadata(kuberhealthy.check_name(service)),
                spec=_check(site, url),
                opts=self.child(depends_on=[chart]),
            )
        self.register_outputs({})


def _values(args: HealthchecksArgs) -> Values:
    # Nebari's pods run anywhere, and would restart.
    placed = {} if args.site.nebari else {"nodeSelector": args.site.general.node_selector}
    # Prometheus takes only the monitors that name its release.
    monitor = {
        "enabled": True,
        "namespace": args.site.namespace,
        "release": args.prometheus_release,
    }
    return {
        "deployment": placed,
        "check": dict.fromkeys(("deployment", "dnsInternal"), placed),
        "prometheus": {"enabled": True, "serviceMonitor": monitor}
        if args.prometheus_release
        else {},
    }


def _check(site: Site, url: str) -> Values:
    variables = {**_THRESHOLDS, "CHECK_URL": url}
    container = {
        "name": "https",
        "image": str(site.images["http-check"]),
        "imagePullPolicy": "IfNotPresent",
        "env": [{"name": key, "value": value} for key, value in variables.items()],
        "resources": {"requests": {"cpu": "15m", "memory": "15Mi"}, "limits": {"cpu": "25m"}},
    }
    return {
        "runInterval": "5m",
        "timeout": "10m",
        # Without it, the hub's network policy turns the check away.
        "extraLabels": {"hub.jupyter.org/network-access-hub": "true"},
        "podSpec": {
            "containers": [container],
            "nodeSelector": site.general.node_selector,
            "terminationGracePeriodSeconds": 5,
        },
    }
