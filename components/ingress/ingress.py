"""The stage `ingress`: Traefik, which ends TLS and routes every request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pulumi

from repot.components.ingress.certificate import SelfSignedCertificate, SelfSignedCertificateArgs
from repot.components.kit import (
    Component,
    Container,
    DataVolume,
    DataVolumeArgs,
    Exposure,
    Mount,
    Permission,
    Port,
    Rbac,
    RbacArgs,
    Site,
    Workload,
    WorkloadArgs,
    claim_volume,
    secret,
    traefik_object,
)
from repot.components.kit.files import packaged_text
from repot.components.kit.inputs import after, applied, check_inputs
from repot.components.kit.secrets import secret_leaves
from repot.components.kit.workload import LOW_PORTS, restricted
from repot.model.traefik import NEWER_GROUP, OLDER_GROUP
from repot.model.upgrades import ROUTES, TRAEFIK

_NAME = "nebari-traefik-ingress"
_CERTIFICATES = Mount("acme-certificates", "/mnt/acme-certificates")
_SCRATCH = Mount("scratch", "/tmp")
_PORTS = {
    "http": 80,
    "https": 443,
    "ssh": 8022,
    "sftp": 8023,
    "tcp": 8786,
    "traefik": 9000,
    "minio": 9080,
}
_PUBLIC_PORTS = ("http", "https", "ssh", "sftp", "minio", "tcp")
_RETIRED_PORTS = ("ssh", "sftp", "minio")  # Release 2027.1 serves nothing on these.
_USER_ID = 65532
_TOKEN_VARIABLE = "CLOUDFLARE_DNS_API_TOKEN"
_BY_DNS = ("dnschallenge=true", "dnschallenge.provider=cloudflare")

_HARDENED_ARGUMENTS = {
    # The API lists every route to any pod that asks, and nothing of the platform needs it.
    "--api.insecure=true": "--api.insecure=false",
    "--api.dashboard=true": "--api.dashboard=false",
    # Traefik 2.11 would otherwise cut off any upload that takes more than a minute.
    "--entrypoints.sftp.address=:8023": (
        "--entrypoints.websecure.transport.respondingTimeouts.readTimeout=1h"
    ),
}
_READ = ("get", "list", "watch")
_OWN_KINDS = (
    "ingressroutes",
    "ingressroutetcps",
    "ingressrouteudps",
    "middlewares",
    "middlewaretcps",
    "tlsoptions",
    "tlsstores",
    "traefikservices",
    "serverstransports",
)


@dataclass(frozen=True, kw_only=True)
class Acme:
    """The account with which Traefik gets certificates from Let's Encrypt."""

    email: pulumi.Input[str]
    """The address to which warnings of expiry go."""
    server: str = "https://acme-v02.api.letsencrypt.org/directory"
    """The directory of the ACME server."""
    cloudflare_token: pulumi.Input[str] | None = None
    """A token that may edit the domain's records. With one, the challenge is by DNS."""


@dataclass(frozen=True, kw_only=True)
class IngressArgs:
    """The arguments of `Ingress`."""

    site: Site = field(default_factory=Site)
    """Where Traefik runs."""
    tls: bool = True
    """Whether Traefik has a certificate to serve."""
    host: pulumi.Input[str] | None = None
    """The platform's domain. With none, it is the load balancer's address."""
    acme: Acme | None = None
    """The account for certificates from Let's Encrypt. With neither this nor `certificate_secret`,
    a self-signed one is generated."""
    certificate_secret: pulumi.Input[str] | None = None
    """The name of a TLS Secret of your own, in the site's namespace."""
    load_balancer_ip: pulumi.Input[str] | None = None
    """A reserved address for the load balancer."""
    load_balancer_annotations: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    """The annotations of the load balancer's Service."""
    extra_arguments: Sequence[str] = ()
    """More arguments for Traefik. They count as secret."""


class Ingress(Component):
    """Traefik and its load balancer. It needs the CRDs that `Addons` declares."""

    host: pulumi.Output[str]
    """The platform's domain, or else the load balancer's address."""
    workload: Workload
    """Traefik's Deployment and Services."""

    address: pulumi.Output[str]
    """The load balancer's host name or IP address."""

    certificate: pulumi.Output[str] | None = None
    """The generated certificate as PEM text, if there is one."""

    def __init__(
        self, name: str, args: IngressArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        check_inputs(args)
        super().__init__("repot:ingress:Traefik", name, opts)
        site = args.site
        rights = Rbac(name, _rights(args), self.child())
        certificates = DataVolume(
            self.part("certificates"),
            DataVolumeArgs(
                site=site, claim_name="traefik-ingress-certs", size="5Gi", holds="TLS certificates"
            ),
            self.child(),
        )
        variables, checksums = self._challenge_token(args)
        volumes = [claim_volume(_CERTIFICATES.volume, certificates.claim_name)]
        if site.release.is_current(TRAEFIK):
            volumes.append({"name": _SCRATCH.volume, "emptyDir": {}})
        self.workload = Workload(
            name,
            WorkloadArgs(
                site=site,
                name=_NAME,
                selector={"app.kubernetes.io/component": "traefik-ingress"},
                containers=[_container(args, variables)],
                checksums=checksums,
                volumes=volumes,
                services={"public": _load_balancer(args), "metrics": _metrics_service()},
                service_account=rights.service_account,
                pod=_pod(args),
                has_disk=True,
            ),
            self.child(),
        )
        self.address = self.workload.services["public"].status.apply(_address)
        generated = self._generated_secret(args) if site.hardened else None
        served = generated or args.certificate_secret or ""
        is_omitted = served == "" and site.release.is_current(TRAEFIK)
        default = {} if is_omitted else {"defaultCertificate": {"secretName": served}}
        traefik_object(self, "tls-store", site, "TLSStore", "default", default)
        self.host = after(args.host or self.address, self)
        self.register_outputs(
            {"host": self.host, "address": self.address, "certificate": self.certificate}
        )

    def _generated_secret(self, args: IngressArgs) -> pulumi.Output[str] | None:
        is_needed = args.tls and not (args.acme or args.certificate_secret)
        host = (args.host or self.address) if is_needed else None
        wanted = SelfSignedCertificateArgs(site=args.site, host=host)
        generated = SelfSignedCertificate(self.part("certificate"), wanted, self.child())
        self.certificate = generated.pem
        return generated.secret_name

    def _challenge_token(self, args: IngressArgs) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the pod's variables and checksums for the DNS challenge."""
        if args.acme is None or (token := args.acme.cloudflare_token) is None:
            return {}, {}
        if args.site.nebari and args.site.nebari.has_token_in_pod:
            return {_TOKEN_VARIABLE: token}, {}
        stored = secret(self, "cloudflare", args.site, "traefik-cloudflare", {"token": token})
        source = {"secretKeyRef": {"name": stored.name, "key": "token"}}
        return {_TOKEN_VARIABLE: source}, {"secret": stored.checksum}


def _rights(args: IngressArgs) -> RbacArgs:
    groups = [OLDER_GROUP, NEWER_GROUP] if args.site.hardened else [OLDER_GROUP]
    cluster_wide = [Permission(["networking.k8s.io"], ["ingressclasses"], _READ)]
    needed = [
        Permission([""], ["services", "endpoints", "secrets"], _READ),
        Permission(["extensions", "networking.k8s.io"], ["ingresses", "ingressclasses"], _READ),
        Permission(["extensions"], ["ingresses/status"], ["update"]),
        Permission(groups, _OWN_KINDS, _READ),
    ]
    if args.site.release.is_current(TRAEFIK):
        cluster_wide.append(Permission([""], ["nodes"], _READ))
        needed = [
            Permission([""], ["configmaps", "nodes", "secrets", "services"], _READ),
            Permission(["discovery.k8s.io"], ["endpointslices"], _READ),
            Permission(["networking.k8s.io"], ["ingresses", "ingressclasses"], _READ),
            Permission([NEWER_GROUP], [*_OWN_KINDS, "serverstransporttcps"], _READ),
        ]
    # Traefik serves no route at all if it may not read a namespace that it is told to watch.
    watches_others = any(".namespaces" in argument.lower() for argument in args.extra_arguments)
    if watches_others or not args.site.hardened:
        return RbacArgs(site=args.site, name=_NAME, permissions=needed)
    return RbacArgs(
        site=args.site, name=_NAME, permissions=cluster_wide, namespace_permissions=needed
    )


def _ports(site: Site) -> dict[str, int]:
    """Return the container's ports by name. Only Nebari's pod has one for SFTP."""
    retired: Sequence[str] = ["sftp"] if site.hardened else []
    if site.release.is_current(TRAEFIK):
        retired = _RETIRED_PORTS
    return {name: port for name, port in _PORTS.items() if name not in retired}


def _pod(args: IngressArgs) -> dict[str, Any]:
    pod: dict[str, Any] = {"terminationGracePeriodSeconds": 60}
    is_current = args.site.release.is_current(TRAEFIK)
    if is_current:
        pod["securityContext"] = {
            "fsGroup": _USER_ID,
            "fsGroupChangePolicy": "OnRootMismatch",
            "sysctls": [LOW_PORTS],
        }
    if args.acme and args.site.release.is_current(ROUTES):
        script = packaged_text(__package__, "pod/own-certificates.sh")
        capabilities = {"drop": ["ALL"], "add": ["CHOWN"]}
        as_root = {"allowPrivilegeEscalation": False, "capabilities": capabilities}
        arguments = [_CERTIFICATES.path, _acme_file(args.site), str(_USER_ID)]
        container = {
            "name": "own-certificates",
            "image": str(args.site.images["traefik"]),
            "command": ["sh", "-c", script, "sh", *arguments],
            "securityContext": restricted(_USER_ID) if is_current else as_root,
            "volumeMounts": [{"name": _CERTIFICATES.volume, "mountPath": _CERTIFICATES.path}],
        }
        pod["initContainers"] = [container]
    return pod


def _acme_file(site: Site) -> str:
    return "certificates.json" if site.release.is_current(TRAEFIK) else "acme.json"


def _address(status: Any) -> str | None:
    """Return a load balancer's address. A Service whose creation was cut short has none yet."""
    entries = status and status.load_balancer and status.load_balancer.ingress
    return (entries[0].hostname or entries[0].ip) if entries else None


def _load_balancer(args: IngressArgs) -> Exposure:
    annotations, address = dict(args.load_balancer_annotations), args.load_balancer_ip
    return Exposure(
        name=_NAME,
        ports=[Port(name, _PORTS[name]) for name in _PUBLIC_PORTS if name in _ports(args.site)],
        metadata={"annotations": annotations},
        spec={"type": "LoadBalancer", **({"loadBalancerIP": address} if address else {})},
    )


def _metrics_service() -> Exposure:
    port = _PORTS["traefik"]
    annotations = {
        "prometheus.io/scrape": "true",
        "prometheus.io/path": "/metrics",
        "prometheus.io/port": str(port),
    }
    labels = {
        "app.kubernetes.io/component": "traefik-internal-service",
        "app.kubernetes.io/part-of": "traefik-ingress",
    }
    return Exposure(
        name="nebari-traefik-internal",
        ports=[Port("http", port)],
        metadata={"annotations": annotations, "labels": labels},
    )


def _container(args: IngressArgs, variables: Mapping[str, Any]) -> Container:
    ping = {
        "httpGet": {"path": "/ping", "port": "traefik"},
        "initialDelaySeconds": 10,
        "timeoutSeconds": 2,
    }
    container = Container(
        name="nebari",
        image=args.site.images["traefik"],
        args=[*_arguments(args.site), *_tls_arguments(args), *secret_leaves(args.extra_arguments)],
        env=variables,
        ports=[Port(name, number) for name, number in _ports(args.site).items()],
        mounts=[_CERTIFICATES],
        security={"capabilities": {"drop": ["ALL"], "add": ["NET_BIND_SERVICE"]}},
        requests={"cpu": "100m", "memory": "128Mi"},
        extra={"livenessProbe": ping, "readinessProbe": {**ping, "failureThreshold": 1}},
    )
    if not args.site.release.is_current(TRAEFIK):
        return container
    return replace(
        container,
        security=None,
        user=_USER_ID,
        capabilities=(),
        read_only=True,
        mounts=[_CERTIFICATES, _SCRATCH],
        # Traefik downloads an operator's plugins into its working directory.
        extra={**container.extra, "workingDir": _SCRATCH.path},
    )


def _arguments(site: Site) -> list[str]:
    """Return Traefik's settings. Their order and capitals are part of an adopted pod's template."""
    namespace = site.namespace
    arguments = [
        "--global.checknewversion=false",
        "--global.sendanonymoususage=false",
        "--api.insecure=true",
        "--api.dashboard=true",
        "--ping=true",
        "--providers.kubernetesingress=true",
        f"--providers.kubernetesingress.namespaces={namespace}",
        "--providers.kubernetesingress.ingressclass=traefik",
        "--providers.kubernetescrd",
        f"--providers.kubernetescrd.namespaces={namespace}",
        "--providers.kubernetescrd.throttleduration=2s",
        "--providers.kubernetescrd.allowcrossnamespace=false",
        f"--entryPoints.web.address=:{_PORTS['http']}",
        f"--entryPoints.websecure.address=:{_PORTS['https']}",
        f"--entrypoints.ssh.address=:{_PORTS['ssh']}",
        f"--entrypoints.sftp.address=:{_PORTS['sftp']}",
        f"--entryPoints.tcp.address=:{_PORTS['tcp']}",
        f"--entryPoints.traefik.address=:{_PORTS['traefik']}",
        f"--entryPoints.minio.address=:{_PORTS['minio']}",
        "--entrypoints.web.http.redirections.entryPoint.to=websecure",
        "--entrypoints.web.http.redirections.entryPoint.scheme=https",
        "--metrics.prometheus=true",
        "--log.level=WARN",
    ]
    if not site.hardened:
        return arguments
    # Each keeps its position, by which an operator's `patches` may refer to it.
    arguments = [_HARDENED_ARGUMENTS.get(each, each) for each in arguments]
    if not site.release.is_current(TRAEFIK):
        return arguments
    retired = tuple(f"--entrypoints.{name}." for name in _RETIRED_PORTS)
    return [each for each in arguments if not each.lower().startswith(retired)]


def _tls_arguments(args: IngressArgs) -> list[pulumi.Input[str]]:
    if not args.tls:
        return []
    resolver, entry_points = "letsencrypt" if args.acme else "default", ["websecure", "minio"]
    if args.site.release.is_current(TRAEFIK):
        if not args.acme:
            return ["--entrypoints.websecure.http.tls=true"]
        entry_points = ["websecure"]
    arguments: list[pulumi.Input[str]] = [
        f"--entrypoints.{each}.http.tls.certResolver={resolver}" for each in entry_points
    ]
    if args.acme:
        prefix = f"--certificatesresolvers.{resolver}.acme."
        settings = (
            f"storage={_CERTIFICATES.path}/{_acme_file(args.site)}",
            f"caserver={args.acme.server}",
            *(["tlschallenge"] if args.acme.cloudflare_token is None else _BY_DNS),
        )
        arguments.append(applied(args.acme.email, lambda email: f"{prefix}email={email}"))
        arguments += [prefix + setting for setting in settings]
    return arguments
