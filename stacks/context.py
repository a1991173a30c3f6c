"""What a stack is declared from: the config, its cloud, and earlier stacks' outputs."""

import json
import os
from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import pulumi

from repot.components import Images, Site, kubernetes_provider
from repot.config import Config
from repot.config.lock import Adoption, Lock, Upgrades
from repot.config.software import hub_image, software_of
from repot.errors import RepotError
from repot.model.nebari_quirks import NebariQuirks
from repot.model.older_pins import EARLIER_KEYCLOAK_26, NEBARI_IMAGES
from repot.model.outputs import (
    NFS_SERVERS_VARIABLE,
    ClusterOutputs,
    IdentityOutputs,
    IngressOutputs,
    StorageOutputs,
)
from repot.model.patches import Overlay
from repot.model.releases import LAST_OF_NEBARI, SoftwareRelease
from repot.model.upgrades import HARDEN, IDENTITY, KEYCLOAK, POD_CODE
from repot.stacks.clouds import load_cloud

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Outputs = TypeVar("Outputs", bound="DataclassInstance")


class Context:
    """All that one stack is declared from."""

    def __init__(
        self,
        config: Config,
        outputs: Mapping[str, Mapping[str, Any]],
        lock: Lock | None,
        saved: Mapping[str, str],
        patches: Mapping[str, Overlay] | None = None,
        upgrades: Upgrades | None = None,
    ) -> None:
        self.config, self.lock = config, lock
        self.cluster_creator = lock.cluster_creator if lock else None
        self.adoption = lock.adoption if lock else None
        self.saved = saved  # This stack's files from an import, each as part/name.
        self.upgrades = upgrades or (
            lock.upgrades or Upgrades() if lock else Upgrades.at_creation()
        )
        if self.has_taken(POD_CODE):
            self.saved = {}
        self.quirks = _quirks(self.adoption, self.upgrades)
        self._outputs = outputs
        self.cloud = load_cloud(config.provider)
        self.capabilities = self.cloud.capabilities(config)
        release = software_of(config, self.upgrades)
        hardened = lock is None or lock.is_hardened
        pinned = {**release.images, **({} if hardened else NEBARI_IMAGES)}
        if release.name == "2026.3" and not self.has_taken(HARDEN):
            pinned["keycloak"] = EARLIER_KEYCLOAK_26
        images = {**pinned, **_configured_images(config, release)}
        self.site = Site(
            namespace=config.namespace,
            general=self.capabilities.general,
            release=release,
            images=Images(images, config.registry_mirror),
            patches=patches or {},
            nebari=self.quirks if self.adoption else None,
            hardened=hardened,
            private_networks=config.security.private_networks,
            has_own_names=self.has_new_defaults,
            nfs_servers=json.loads(os.environ.get(NFS_SERVERS_VARIABLE, "{}")),
        )

    def has_taken(self, step: str) -> bool:
        """Return whether the deployment has taken an upgrade step, or was created past it."""
        return step in self.upgrades.done

    @property
    def has_new_defaults(self) -> bool:
        """Whether it was created with the names and defaults that no running one can take."""
        return bool(self.upgrades.has_new_defaults)

    @property
    def has_nebaris_keycloak(self) -> bool:
        """Whether what leads to Keycloak must be spelled as Nebari did."""
        return self.adoption is not None and not {KEYCLOAK, IDENTITY} & {*self.upgrades.done}

    @property
    def cluster(self) -> ClusterOutputs:
        return self._read("cluster", ClusterOutputs)

    @property
    def ingress(self) -> IngressOutputs:
        return self._read("ingress", IngressOutputs)

    @property
    def storage(self) -> StorageOutputs:
        return self._read("storage", StorageOutputs)

    @property
    def identity(self) -> IdentityOutputs:
        return self._read("identity", IdentityOutputs)

    def last_output(self, stage: str, name: str) -> Any:
        """Return what this same stack exported when it last ran, if it has."""
        return self._outputs[stage].get(name)

    @cached_property
    def in_cluster(self) -> pulumi.ResourceOptions:
        """Options with the Kubernetes provider, which the first use declares."""
        provider = kubernetes_provider(
            "kubernetes",
            cluster_identifier=self.config.deployment_name,
            kubeconfig=self.cluster.kubeconfig,
            context=self.capabilities.kube_context,
        )
        return pulumi.ResourceOptions(providers=[provider])

    @cached_property
    def on_cloud(self) -> pulumi.ResourceOptions:
        """Options with the cloud's provider, if it has one, which the first use declares."""
        provider = self.cloud.provider(self)
        return pulumi.ResourceOptions(providers=[provider] if provider else [])

    def _read(self, stage: str, shape: type[Outputs]) -> Outputs:
        stored = self._outputs[stage]
        try:
            return shape(**{f.name: stored[f.name] for f in fields(shape) if f.name in stored})
        except TypeError:
            raise RepotError(f"The {stage} stack is not fully deployed. Deploy it first.") from None


def _quirks(adoption: Adoption | None, upgrades: Upgrades) -> NebariQuirks:
    """Return the quirks that the upgrade's steps have not yet removed."""
    quirks = NebariQuirks.from_lock(adoption.kept if adoption else {})
    if POD_CODE in upgrades.done:
        quirks = quirks.model_copy(
            update={"empty_parts": [], "lab_digest": None, "telemetry_digest": None}
        )
    if KEYCLOAK in upgrades.done or IDENTITY in upgrades.done:
        quirks = quirks.model_copy(update={"scraped_keycloak": None})
    return quirks


def _configured_images(config: Config, release: SoftwareRelease) -> dict[str, str]:
    controller = Images(LAST_OF_NEBARI.images)["workflow-controller"].name
    controller_tag = config.argo_workflows.nebari_workflow_controller.image_tag
    images = {
        "conda-store": f"{config.conda_store.image}:{config.conda_store.image_tag}",
        "dask-worker": config.default_images.dask_worker,
        "jupyterhub": hub_image(config, release),
        "jupyterlab": config.default_images.jupyterlab,
        "workflow-controller": f"{controller}:{controller_tag}",
    }
    if traefik := config.ingress.terraform_overrides.traefik_image:
        images["traefik"] = f"{traefik.image}:{traefik.tag}"
    return images
