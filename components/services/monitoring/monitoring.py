"""Prometheus, Alertmanager and Grafana."""

from dataclasses import dataclass, replace

import pulumi

from repot.components.kit import (
    Chart,
    ChartArgs,
    Component,
    DataVolume,
    DataVolumeArgs,
    OidcClient,
    OidcClientArgs,
    RealmAccess,
    Route,
    RouteArgs,
    Rule,
    Site,
    Texts,
    Values,
    config_map,
    generate,
    merge_values,
    secret,
)
from repot.components.kit.workload import requests
from repot.components.services.monitoring.dashboards import dashboard_files
from repot.components.services.monitoring.logs import loki_url
from repot.components.services.monitoring.scraping import scrape_configs
from repot.model.shared_cluster import node_port_of
from repot.model.upgrades import MONITORING

_GRAFANA_CLAIM = "nebari-grafana-data"
_PREFIX = "/monitoring"
_FOLDER_ANNOTATION = "dashboard/subdirectory"
_CLIENT_ID_KEY = "grafana-oauth-client-id"
_CLIENT_SECRET_KEY = "grafana-oauth-client-secret"
_GROUP_ROLES = {
    "admin": ["grafana_admin"],
    "developer": ["grafana_developer"],
    "analyst": ["grafana_viewer"],
}
# JMESPath. Whoever has neither of the first two roles is a viewer, even without the third.
_ROLE_IN_GRAFANA = " || ".join(
    (
        "contains(roles[*], 'grafana_admin') && 'Admin'",
        "contains(roles[*], 'grafana_developer') && 'Editor'",
        "contains(roles[*], 'grafana_viewer')",
        "'Viewer'",
    )
)
# Any role in Grafana can query every log. With a strict role, nobody else can sign in.
_ADMINISTRATORS_ONLY = {
    "role_attribute_path": "contains(roles[*], 'grafana_admin') && 'Admin' || ''",
    "role_attribute_strict": "true",
}
# kube-state-metrics exports no label unasked. These tell whose a pod is, and what for.
_POD_LABELS = (
    "app",
    "component",
    "hub.jupyter.org/username",
    "app.kubernetes.io/component",
    "gateway.dask.org/cluster",
)


@dataclass(frozen=True, kw_only=True)
class MonitoringArgs:
    """The arguments of `Monitoring`."""

    site: Site
    realm: RealmAccess
    hub_token: pulumi.Input[str]  # Lets Prometheus read JupyterHub's metrics.
    dashboards: Texts | None = None  # Grafana's JSON by file name, in place of the platform's.
    has_conda_store: bool = True
    has_dask: bool = True
    sign_in: pulumi.Input[str] | None = None  # A middleware that lets in only the realm's users.


class Monitoring(Component):
    """The platform's metrics and their dashboards, which only administrators can open."""

    def __init__(
        self, name: str, args: MonitoringArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:Monitoring", name, opts)
        site = args.site
        values = {**_prometheus_values(args), "grafana": self._grafana_values(args)}
        chart_args = ChartArgs(
            site=site,
            chart="prometheus",
            release_name="nebari",
            values=merge_values(
                values,
                self._hardened_values(site) if site.hardened else {},
                _sharing_values(site) if site.has_own_names else {},
                _crd_upgrade(site) if site.release.is_current(MONITORING) else {},
            ),
        )
        chart = Chart(name, chart_args, self.child())
        dashboards = args.dashboards
        if dashboards is None:
            dashboards = dashboard_files(
                site.release, has_conda_store=args.has_conda_store, has_dask=args.has_dask
            )
        if dashboards:
            config_map(
                self,
                "dashboards",
                site,
                "nebari-grafana-dashboards-main",
                dashboards,
                labels={"grafana_dashboard": "1"},
                annotations={_FOLDER_ANNOTATION: "Main"},
            )
        rules = _rules(args, pulumi.Output.concat(chart.release_name, "-grafana"))
        route = RouteArgs(
            site=site, name="grafana-ingress-route", host=args.realm.host, rules=rules
        )
        Route(name, route, self.child())
        self.register_outputs({})

    def _hardened_values(self, site: Site) -> Values:
        """Return the disks, the requests and the rule that admits only administrators."""
        volume = DataVolumeArgs(
            site=site, claim_name=_GRAFANA_CLAIM, size="1Gi", holds="the dashboards made in Grafana"
        )
        claim = DataVolume(self.part("grafana"), volume, self.child()).claim_name
        disk = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "20Gi"}}}
        return {
            "grafana": {
                **requests("50m", "256Mi"),
                "deploymentStrategy": {"type": "Recreate"},
                "grafana.ini": {"auth.generic_oauth": _ADMINISTRATORS_ONLY},
                "initChownData": {"enabled": False},  # It runs as root, and `fsGroup` suffices.
                "persistence": {"enabled": True, "existingClaim": claim},
            },
            "prometheus": {
                "prometheusSpec": {
                    **requests("100m", "512Mi"),
                    # The hub's own NetworkPolicy admits only pods with this label.
                    "podMetadata": {"labels": {"hub.jupyter.org/network-access-hub": "true"}},
                    "retentionSize": "16GiB",
                    "storageSpec": {"volumeClaimTemplate": {"spec": disk}},
                }
            },
            "alertmanager": {"alertmanagerSpec": requests("10m", "200Mi")},
            "kube-state-metrics": requests("10m", "64Mi"),
            "prometheusOperator": requests("10m", "64Mi"),
        }

    def _grafana_values(self, args: MonitoringArgs) -> Values:
        client_args = OidcClientArgs(
            realm=args.realm,
            client_id="grafana",
            redirect_paths=[f"{_PREFIX}/login/generic_oauth"],
            group_roles=_GROUP_ROLES,
        )
        client = OidcClient(self.part("client"), client_args, self.child())
        texts = {_CLIENT_ID_KEY: client.client_id, _CLIENT_SECRET_KEY: client.client_secret}
        logs = {"name": "Loki", "type": "loki", "url": loki_url(args.site)}
        trust = args.realm.trust
        bundle = [
            {**each, "configMap": trust.bundle.files.name}
            for each in trust.chart_mounts()
            if trust.bundle
        ]
        return {
            **({"extraConfigmapMounts": bundle} if bundle else {}),
            "nodeSelector": args.site.general.node_selector,
            "adminPassword": generate(self, "admin-password", "the password of Grafana's admin"),
            "envFromSecret": secret(self, "client", args.site, "grafana-oauth-secret", texts).name,
            "grafana.ini": _grafana_settings(args.site, args.realm),
            "additionalDataSources": [logs],
            "sidecar": {
                "dashboards": {
                    "folderAnnotation": _FOLDER_ANNOTATION,
                    "provider": {"foldersFromFilesStructure": True},
                    # The folder of the chart's own dashboards.
                    "annotations": {_FOLDER_ANNOTATION: "Supplementary"},
                }
            },
        }


def _crd_upgrade(site: Site) -> Values:
    """Return the values of the chart's Job that updates its CRDs, which Helm only ever creates."""
    images = {part: site.images[part].bitnami_values() for part in ("busybox", "kubectl")}
    job = {"enabled": True, "image": images, "nodeSelector": site.general.node_selector}
    return {"crds": {"upgradeJob": job}}


def _sharing_values(site: Site) -> Values:
    """Return the names, the port and the scope with which two releases fit on one cluster."""
    port = node_port_of(site.namespace)
    return {
        "fullnameOverride": site.cluster_wide("nebari"),
        "grafana": {
            "rbac": {"namespaced": True},
            "sidecar": {"dashboards": {"searchNamespace": site.namespace}},
        },
        "kube-state-metrics": {"fullnameOverride": site.cluster_wide("nebari-kube-state-metrics")},
        "prometheus-node-exporter": {"service": {"port": port, "targetPort": port}},
        "prometheusOperator": {
            "alertmanagerInstanceNamespaces": [site.namespace],
            "prometheusInstanceNamespaces": [site.namespace],
        },
    }


def _rules(args: MonitoringArgs, grafana: pulumi.Input[str]) -> list[Rule]:
    # Grafana serves its own metrics to anyone.
    paths = f"PathPrefix(`{_PREFIX}`) && !PathPrefix(`{_PREFIX}/metrics`)"
    pages = Rule(service=grafana, port=80, paths=paths, names_namespace=True)
    if args.sign_in is None or not args.site.hardened:
        return [pages]
    health = f"Path(`{_PREFIX}/api/health`)"
    return [
        replace(pages, paths=f"{paths} && !{health}", middlewares=[args.sign_in]),
        replace(pages, paths=health),
    ]


def _prometheus_values(args: MonitoringArgs) -> Values:
    placed = {"nodeSelector": args.site.general.node_selector}
    scraped = scrape_configs(args.site, args.hub_token, has_conda_store=args.has_conda_store)
    return {
        "alertmanager": {"alertmanagerSpec": placed},
        "kube-state-metrics": {
            **placed,
            "metricLabelsAllowlist": [f"pods=[{','.join(_POD_LABELS)}]", "nodes=[*]"],
        },
        "prometheus": {"prometheusSpec": {**placed, "additionalScrapeConfigs": scraped}},
        "prometheusOperator": {**placed, "admissionWebhooks": {"patch": placed}},
    }


def _grafana_settings(site: Site, realm: RealmAccess) -> Values:
    is_current = site.release.is_current(MONITORING)
    return {
        "server": {
            "protocol": "http",
            "domain": realm.host,
            "root_url": f"https://%(domain)s{_PREFIX}",
            "serve_from_sub_path": "true",
        },
        **({} if is_current else {"auth": {"oauth_auto_login": "true"}}),
        "auth.generic_oauth": {
            **({"auto_login": "true"} if is_current else {}),
            "enabled": "true",
            "name": "Login Keycloak",
            "allow_sign_up": "true",
            # This file is a ConfigMap, so Grafana reads these two from its environment.
            "client_id": f"$__env{{{_CLIENT_ID_KEY}}}",
            "client_secret": f"$__env{{{_CLIENT_SECRET_KEY}}}",
            "scopes": "openid profile email" if site.release.requests_openid_scope else "profile",
            "auth_url": realm.endpoint("auth"),
            "token_url": realm.endpoint("token"),
            "api_url": realm.endpoint("userinfo"),
            "tls_skip_verify_insecure": "false" if realm.trust.verifies else "true",
            **realm.trust.variable("tls_client_ca"),
            "login_attribute_path": "preferred_username",
            "role_attribute_path": _ROLE_IN_GRAFANA,
        },
    }
