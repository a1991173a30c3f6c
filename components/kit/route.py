"""Traefik's routes and middlewares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit.component import Component
from repot.components.kit.site import Site
from repot.model.upgrades import TRAEFIK

TRAEFIK_VERSION = "v1alpha1"


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One rule of a route: which requests go to which Service."""

    service: pulumi.Input[str]
    """The name of the Service."""
    port: int
    """The port of the Service."""
    paths: pulumi.Input[str] | None = None
    """A Traefik matcher for the paths, such as ``PathPrefix(`/hub`)``. With none, every path
    matches."""
    middlewares: Sequence[pulumi.Input[str]] = ()
    """The names of the middlewares that a request passes, in order."""
    priority: int | None = None
    """The highest priority wins. Traefik's default is the length of the rule."""
    names_namespace: bool = False
    """Whether the rule spells out the Service's namespace. It means the same either way, and
    Nebari's routes differ in it."""


@dataclass(frozen=True, kw_only=True)
class RouteArgs:
    """The arguments of `Route`."""

    site: Site
    """Where the route is made."""
    name: str
    """The name of the Kubernetes object."""
    host: pulumi.Input[str] | None
    """The domain to match. None passes on every TCP connection of the entry point."""
    rules: Sequence[Rule]
    """The route's rules."""
    entry_point: str = "websecure"
    """Traefik's name for the load balancer's port."""


class Route(Component):
    """A Traefik route, which leads requests from the load balancer to Services."""

    def __init__(
        self, name: str, args: RouteArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:Route", name, opts)
        kind = "IngressRouteTCP" if args.host is None else "IngressRoute"
        routes = [_route(rule, args) for rule in args.rules]
        spec = {"entryPoints": [args.entry_point], "routes": routes}
        _traefik_object(name, kind, args.site, args.name, spec, self.child())
        self.register_outputs({})


def traefik_object(
    owner: Component, part: str, site: Site, kind: str, name: str, spec: Mapping[str, Any]
) -> pulumi.Output[str]:
    """Declare a Middleware or the like. Whatever uses the returned name is deployed after it."""
    declared = _traefik_object(owner.part(part), kind, site, name, spec, owner.child())
    physical: pulumi.Output[str] = declared.metadata["name"]
    return physical


def forward_auth(site: Site, address: pulumi.Input[str], *headers: str) -> dict[str, Any]:
    """Return the spec of a middleware that asks a server whether to let each request in.

    The `headers` of its answer replace the request's.
    """
    check: dict[str, Any] = {"address": address}
    if headers:
        check["authResponseHeaders"] = list(headers)
    if site.release.is_current(TRAEFIK):
        check |= {"trustForwardHeader": False, "maxResponseBodySize": 2**16}
        if headers:
            # Many servers take an underscore for a hyphen, so Traefik drops those spellings too.
            spellings = "|".join(header.replace("-", "[^a-z0-9]") for header in headers)
            check["authResponseHeadersRegex"] = f"(?i)^({spellings})$"
    return {"forwardAuth": check}


def _traefik_object(
    name: str,
    kind: str,
    site: Site,
    physical_name: str,
    spec: Mapping[str, Any],
    opts: pulumi.ResourceOptions,
) -> Any:
    version, metadata = f"{site.traefik_group}/{TRAEFIK_VERSION}", site.metadata(physical_name)
    return k8s.apiextensions.CustomResource(
        name, api_version=version, kind=kind, metadata=metadata, spec=spec, opts=opts
    )


def _route(rule: Rule, args: RouteArgs) -> dict[str, Any]:
    namespace = {"namespace": args.site.namespace}
    service = {
        "name": rule.service,
        "port": rule.port,
        **(namespace if rule.names_namespace else {}),
    }
    if args.host is None:
        return {"match": "HostSNI(`*`)", "services": [service]}
    paths = [] if rule.paths is None else [" && ", rule.paths]
    match = pulumi.Output.concat("Host(`", args.host, "`)", *paths)
    route: dict[str, Any] = {"kind": "Rule", "match": match, "services": [service]}
    if rule.priority is not None:
        route["priority"] = rule.priority
    if rule.middlewares:
        route["middlewares"] = [{"name": name, **namespace} for name in rule.middlewares]
    return route
