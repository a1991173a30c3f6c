"""The stage `addons`: the namespace, the CRDs and the cloud's controllers."""

from dataclasses import dataclass, field

import pulumi

from repot.components.addons.autoscaler import Autoscaler, AutoscalerArgs, AutoscalerSettings
from repot.components.addons.calico import Calico
from repot.components.addons.encrypted_disks import EncryptedDisks
from repot.components.addons.gcp_gpu import NvidiaDriverInstaller
from repot.components.addons.gpu import GpuNodes, NvidiaDevicePlugin, NvidiaDevicePluginArgs
from repot.components.addons.metallb import MetalLb, MetalLbArgs
from repot.components.addons.namespace import Namespace, NamespaceArgs
from repot.components.addons.registry_login import PrivateRegistry, RegistryLogin, RegistryLoginArgs
from repot.components.addons.traefik_crds import TraefikCrds, TraefikCrdsArgs
from repot.components.kit import Site
from repot.components.kit.stage import Stage
from repot.model.upgrades import HUB, TRAEFIK


@dataclass(frozen=True, kw_only=True)
class AddonsArgs:
    """The arguments of `Addons`."""

    site: Site = field(default_factory=Site)
    """The namespace to make, and where the controllers run."""

    shares_newer_crds: bool = False
    """Whether the cluster has the CRDs of `traefik.io` from another Traefik, so that they are left
    out."""

    keeps_older_crds: bool = False
    """Whether release 2027.1 still has the CRDs of Traefik 2, which other namespaces may use. Set
    it after an upgrade."""

    keeps_version_3_crds: bool = False
    """Whether an older release has the CRD that only Traefik 3 needs. Set it after going back from
    an upgrade."""

    autoscaler: AutoscalerSettings | None = None
    """The cluster autoscaler, for EKS. The other clouds run their own."""

    encrypted_disks: bool = False
    """Whether to add a default storage class with encrypted EBS volumes. Set it on EKS."""

    calico: bool = False
    """Whether to install Calico. Set it on EKS, which otherwise lets users' pods past the network
    policies."""

    gpu_nodes: GpuNodes | None = None
    """The nodes on which to run NVIDIA's device plugin, for EKS."""

    gpu_driver_installer: bool = False
    """Whether to run NVIDIA's driver installer, for a GKE cluster that Nebari made."""

    load_balancer_addresses: pulumi.Input[str] | None = None
    """A range such as 172.18.1.100-172.18.1.150. With one, MetalLB gives load balancers its
    addresses."""

    private_registry: PrivateRegistry | None = None
    """A registry for which to keep the pull secret `extcrcreds` signed in."""


class Addons(Stage):
    """What a cluster needs before any workload. Make the later stages depend on it."""

    namespace: pulumi.Output[str]
    """The namespace's name, once it exists."""

    def __init__(
        self, name: str, args: AddonsArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("addons", name, args, opts)
        site = args.site
        wanted = NamespaceArgs(name=site.namespace, is_labelled=site.has_own_names)
        namespace = Namespace(self.part("namespace"), wanted, self.child())
        kinds = TraefikCrdsArgs(
            older_group=args.keeps_older_crds or not site.release.is_current(TRAEFIK),
            newer_group=site.hardened and not args.shares_newer_crds,
            for_version_3=args.keeps_version_3_crds or site.release.is_current(TRAEFIK),
        )
        TraefikCrds(self.part("traefik-crds"), kinds, self.child())
        inside = self.child(depends_on=[namespace])
        if args.autoscaler:
            autoscaler = AutoscalerArgs(site=site, **vars(args.autoscaler))
            Autoscaler(self.part("autoscaler"), autoscaler, inside)
        if args.encrypted_disks:
            EncryptedDisks(self.part("encrypted-disks"), inside)
        if args.calico:
            Calico(self.part("calico"), site, inside)
        if args.gpu_nodes:
            plugin = NvidiaDevicePluginArgs(site=site, **vars(args.gpu_nodes))
            NvidiaDevicePlugin(self.part("nvidia-device-plugin"), plugin, inside)
        if args.gpu_driver_installer:
            NvidiaDriverInstaller(self.part("nvidia-driver-installer"), inside, images=site.images)
        if args.load_balancer_addresses is not None:
            balancer = MetalLbArgs(
                images=site.images,
                addresses=args.load_balancer_addresses,
                filters_system_calls=site.release.is_current(HUB),
            )
            MetalLb(self.part("metallb"), balancer, inside)
        if args.private_registry:
            login = RegistryLoginArgs(site=site, **vars(args.private_registry))
            RegistryLogin(self.part("registry-login"), login, inside)
        self.namespace = namespace.name
        self.register_outputs({"namespace": self.namespace})
