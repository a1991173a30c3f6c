"""The only source of image names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from repot.model.images import mirrored, mirrored_within


@dataclass(frozen=True)
class Image:
    """A container image, in the pieces that charts ask for."""

    reference: str
    """The image's full name, such as `quay.io/keycloak/keycloak:26.4.7`."""

    def __str__(self) -> str:
        return self.reference

    @property
    def name(self) -> str:
        """The registry and repository, without the tag."""
        folder, slash, last = self.reference.rpartition("/")
        return folder + slash + last.partition(":")[0]

    @property
    def tag(self) -> str:
        return self.reference.removeprefix(self.name).removeprefix(":") or "latest"

    def bitnami_values(self) -> dict[str, str]:
        name, _, digest = self.reference.partition("@")
        registry, _, repository = Image(name).name.partition("/")
        version = {"digest": digest} if digest else {"tag": self.tag}
        return {"registry": registry, "repository": repository, **version}


@dataclass(frozen=True)
class Images:
    """Every image of a deployment, by its part in the platform."""

    references: Mapping[str, str] = field(default_factory=dict)
    """The images by their parts, such as `jupyterlab`."""
    mirror: str | None = None
    """A registry, with any folders, that has copies of them all."""

    def __getitem__(self, part: str) -> Image:
        return self.named(self.references[part])

    def named(self, reference: str) -> Image:
        """Return an image that is no part of the platform, such as an extension's."""
        return Image(mirrored(reference, self.mirror))

    def within(self, settings: Any) -> Any:
        """Return settings with the text under every `image` key taken as such an image."""
        return mirrored_within(settings, self.mirror)
