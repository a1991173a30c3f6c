"""The gateway and its controller, with their rights and routes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import (
    Component,
    Files,
    Permission,
    Rbac,
    RbacArgs,
    Route,
    RouteArgs,
    Rule,
    Site,
    Texts,
    Workload,
    config_map,
    secret,
    traefik_object,
)
from repot.components.kit.route import forward_auth
from repot.components.services.dask_gateway import workloads
from repot.components.services.dask_gateway.settings import (
    API_PORT,
    API_SERVICE,
    PATH,
    CondaStoreAccess,
    DaskClusters,
    client_settings,
    server_settings,
)
from repot.model.upgrades import ROUTES

_WATCH = ("list", "watch")


@dataclass(frozen=True, kw_only=True)
class DaskSettings:
    """The settings of Dask Gateway."""

    clusters: DaskClusters = field(default_factory=DaskClusters)
    """The clusters that users may start."""

    gateway_code: Texts | None = None
    """The gateway's dask_gateway_config.py and what it imports, in place of the release's. An
    imported deployment gives its own."""

    controller_code: Texts = field(default_factory=workloads.packaged_controller_code)
    """The same for the controller."""


@dataclass(frozen=True, kw_only=True)
class DaskGatewayArgs(DaskSettings):
    """The arguments of `DaskGateway`."""

    site: Site
    host: pulumi.Input[str]
    conda_store: CondaStoreAccess | None = None  # With none, clusters run the image's own Dask.
    hub_token: pulumi.Input[str]
    forward_auth_middleware: pulumi.Input[str]  # Guards the clusters' dashboards.


class DaskGateway(Component):
    """Serves under /gateway. Users' pods mount `client_config_map` to find it."""

    def __init__(
        self, name: str, args: DaskGatewayArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        if args.conda_store is None and not args.site.release.is_current(ROUTES):
            raise pulumi.RunError("Before release 2027.1, Dask Gateway needs conda-store.")
        super().__init__("repot:dask-gateway:DaskGateway", name, opts)
        site = self._site = args.site
        dashboards = self._dashboard_middleware(args.forward_auth_middleware)
        texts = server_settings(site, args.clusters, args.conda_store, args.hub_token, dashboards)
        settings = secret(self, "settings", site, workloads.GATEWAY, texts)
        definition = self._cluster_definition()
        self._controller(args, settings, definition)
        self._route(args.host, self._gateway(args, settings, definition))
        client = config_map(self, "client", site, "dask-etc", client_settings(site, args.host))
        self.client_config_map = client.name
        self.register_outputs({"client_config_map": self.client_config_map})

    def _cluster_definition(self) -> pulumi.Resource:
        version = {
            "name": "v1alpha1",
            "served": True,
            "storage": True,
            "subresources": {"status": {}},
            "schema": {
                "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
            },
        }
        definition: pulumi.Resource = k8s.apiextensions.v1.CustomResourceDefinition(
            self.part("clusters"),
            metadata={"name": f"daskclusters.{workloads.DASK_GROUP}"},
            spec={
                "group": workloads.DASK_GROUP,
                "scope": "Namespaced",
                "names": {
                    "kind": "DaskCluster",
                    "listKind": "DaskClusterList",
                    "plural": "daskclusters",
                    "singular": "daskcluster",
                },
                "versions": [version],
            },
            opts=self.child(data="every running Dask cluster"),
        )
        return definition

    def _gateway(
        self, args: DaskGatewayArgs, settings: Files, definition: pulumi.Resource
    ) -> pulumi.Output[str]:
        name, code = workloads.GATEWAY, args.gateway_code
        if code is None:
            code = workloads.packaged_gateway_code(self._site)
        program = workloads.Program(
            code=config_map(self, "server", self._site, name, code),
            settings=settings,
            service_account=self._account("server", name, workloads.GATEWAY_PERMISSIONS),
        )
        # The older releases mount every environment here, although the gateway reads none.
        store = None if self._site.release.is_current(ROUTES) else args.conda_store
        pods = workloads.gateway_workload(self._site, program, store.claim_name if store else None)
        gateway = Workload(self.part("server"), pods, self.child(depends_on=[definition]))
        return gateway.service_name("api")

    def _controller(
        self, args: DaskGatewayArgs, settings: Files, definition: pulumi.Resource
    ) -> None:
        name = workloads.CONTROLLER
        program = workloads.Program(
            code=config_map(self, "controller", self._site, name, args.controller_code),
            settings=settings,
            service_account=self._account(
                "controller", name, workloads.controller_permissions(args.site)
            ),
        )
        pods = workloads.controller_workload(self._site, program)
        Workload(self.part("controller"), pods, self.child(depends_on=[definition]))

    def _account(self, part: str, name: str, rights: Sequence[Permission]) -> pulumi.Output[str]:
        args = RbacArgs(site=self._site, name=name, permissions=rights)
        if self._site.hardened:
            # Both servers watch every namespace, and no setting narrows that.
            watching = [replace(it, verbs=_WATCH) for it in rights if {"*", "watch"} & {*it.verbs}]
            args = replace(args, permissions=watching, namespace_permissions=rights)
        return Rbac(self.part(part), args, self.child()).service_account

    def _route(self, host: pulumi.Input[str], service: pulumi.Input[str]) -> None:
        rule = Rule(
            service=service,
            port=API_PORT,
            paths=f"PathPrefix(`{PATH}/`)",
            middlewares=[self._stripping("api-prefix", API_SERVICE, PATH)],
        )
        route = RouteArgs(site=self._site, name="dask-gateway", host=host, rules=[rule])
        Route(self.part("api"), route, self.child())

    def _dashboard_middleware(self, sign_in: pulumi.Input[str]) -> pulumi.Output[str]:
        """Declare the middleware that the controller puts on the route of each cluster."""
        stripping = self._stripping(
            "dashboard-prefix",
            "nebari-dask-gateway-cluster-stripprefix",
            f"{PATH}/clusters/[a-zA-Z0-9.-]+",
        )
        steps = [sign_in, *([self._owner_check()] if self._site.hardened else []), stripping]
        chain = {"chain": {"middlewares": [self._site.metadata(step) for step in steps]}}
        name = "nebari-dask-gateway-chain"
        return traefik_object(self, "dashboard", self._site, "Middleware", name, chain)

    def _owner_check(self) -> pulumi.Output[str]:
        address = f"http://{API_SERVICE}.{self._site.namespace}:{API_PORT}/api/dashboard-owner"
        spec = forward_auth(self._site, address)
        name = "nebari-dask-gateway-owner"
        return traefik_object(self, "dashboard-owner", self._site, "Middleware", name, spec)

    def _stripping(self, part: str, name: str, prefix: str) -> pulumi.Output[str]:
        spec = {"stripPrefixRegex": {"regex": [prefix]}}
        return traefik_object(self, part, self._site, "Middleware", name, spec)
