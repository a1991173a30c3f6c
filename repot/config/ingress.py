"""Certificates, DNS and Traefik."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from repot.config.base import (
    ImageName,
    ImageTag,
    IpAddress,
    LabelKey,
    Line,
    ObjectName,
    Section,
    Url,
    matching,
)

Email = Annotated[str, matching(r"[^\s@]+@[^\s@.]+\.[^\s@]+", "an email address")]


class Certificate(Section):
    type: Literal["self-signed", "lets-encrypt", "existing", "disabled"] = "self-signed"
    secret_name: ObjectName | None = None
    acme_email: Email | None = None
    acme_server: Url = "https://acme-v02.api.letsencrypt.org/directory"
    acme_challenge_type: Literal["tls", "dns"] = "tls"


class Dns(Section):
    provider: str | None = None
    auto_provision: bool = False


class TraefikImage(Section):
    image: ImageName
    tag: ImageTag


class IngressOverrides(Section):
    """Variables of Nebari's ingress stage. The file spells them with hyphens."""

    model_config = ConfigDict(extra="allow")
    dumped_if_set = (
        "load-balancer-ip",
        "load-balancer-annotations",
        "additional-arguments",
        "traefik-image",
    )

    load_balancer_ip: IpAddress | None = Field(default=None, alias="load-balancer-ip")
    load_balancer_annotations: dict[LabelKey, str] = Field(
        default={}, alias="load-balancer-annotations"
    )
    additional_arguments: list[Line] = Field(default=[], alias="additional-arguments")
    traefik_image: TraefikImage | None = Field(default=None, alias="traefik-image")


class Ingress(Section):
    terraform_overrides: IngressOverrides = Field(default_factory=IngressOverrides)
