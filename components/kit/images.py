"""The only source of image names."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Image:
    """A container image, in the pieces that charts ask for."""

    reference: str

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
        registry, _, repository = self.name.partition("/")
        return {"registry": registry, "repository": repository, "tag": self.tag}


@dataclass(frozen=True)
class Images:
    """Every image of a deployment, by its part in the platform."""

    references: Mapping[str, str]

    def __getitem__(self, part: str) -> Image:
        return Image(self.references[part])
