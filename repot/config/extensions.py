"""What operators add to the platform: charts, containers and a private registry."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, SecretStr

from repot.config.base import AnyImage, FreeForm, Line, ObjectName, Section, matching, or_blank
from repot.config.findings import Finding
from repot.model.clouds.registry import PROVIDERS
from repot.model.extensions import PLATFORM_PATHS, is_platform_path

if TYPE_CHECKING:
    from repot.config.root import Config

_SEGMENTS = r"(?!(?:.*/)?\.\.?(?:/|$))[\w.-]+(?:/[\w.-]+)*"
Slug = Annotated[
    str,
    matching(_SEGMENTS, "a URL path of letters, digits, '-', '_' and '.', with no '/' at its ends"),
]
LogoutPath = Annotated[str, matching(rf"/{_SEGMENTS}/?", "a URL path such as /logout"), or_blank]
# Helm allows 53 characters. A container's name goes into labels, with 21 more.
ReleaseName = Annotated[ObjectName, matching(r".{1,53}", "at most 53 characters long")]
ContainerName = Annotated[
    str,
    matching(
        r"[a-z0-9](?:[a-z0-9-]{0,40}[a-z0-9])?",
        "at most 42 lower-case letters, digits or '-', with no '-' at either end",
    ),
]
ChartRepository = Annotated[
    str, matching(r"(?:https?|oci)://\S+", "an https:// or oci:// address of a chart repository")
]

_PLATFORM_RELEASES = (
    *("keycloak", "nebari", "nebari-promtail"),
    *(f"nebari-conda-store-{store}" for store in ("minio", "postgresql", "redis")),
    *("nebari-loki", "nebari-loki-minio", "keycloak-postgres-standalone"),
    *("repot-alloy", "repot-loki"),
)


class _Extension(Section):
    dumped_if_set = ("former_names",)

    name: str
    former_names: list[str] = Field(default_factory=list)  # The oldest first.

    @property
    def first_name(self) -> str:
        """The name that it was first deployed with.

        Objects in the cluster and in Keycloak cannot be renamed, so they keep it.
        """
        return [*self.former_names, self.name][0]


class HelmExtension(_Extension):
    name: ReleaseName
    former_names: list[ReleaseName] = Field(default_factory=list)
    repository: ChartRepository
    chart: Line
    version: Line
    overrides: FreeForm = Field(default_factory=dict)


class ExtensionVariable(Section):
    name: Annotated[str, matching(r"[A-Za-z_.-][\w.-]*", "a variable's name, such as LOG_LEVEL")]
    value: str


class ContainerExtension(_Extension):
    name: ContainerName
    former_names: list[ContainerName] = Field(default_factory=list)
    image: AnyImage
    urlslug: Slug
    private: bool = False
    oauth2client: bool = False
    keycloakadmin: bool = False
    jwt: bool = False
    nebariconfigyaml: bool = False
    logout: LogoutPath | None = None
    envs: list[ExtensionVariable] | None = None


class ExternalRegistry(Section):
    enabled: bool = False
    access_key_id: SecretStr | None = None
    secret_access_key: SecretStr | None = None
    extcr_account: str | None = None
    extcr_region: str | None = None


def clashes(config: "Config") -> Iterator[Finding]:
    """Yield the clashes of extensions with each other, and with the platform."""
    yield from _repeated_names("helm_extensions", config.helm_extensions)
    yield from _repeated_names("tf_extensions", config.tf_extensions)
    taken = _platform_releases(config)
    for index, chart in enumerate(config.helm_extensions):
        if chart.first_name in taken:
            message = "is the name of one of the platform's own Helm releases; choose another"
            yield Finding(("helm_extensions", index, "name"), message)
    first_at: dict[str, int] = {}
    for index, each in enumerate(config.tf_extensions):
        path = ("tf_extensions", index, "urlslug")
        if (other := first_at.setdefault(each.urlslug, index)) != index:
            yield Finding(path, f"is served by the extension at position {other}; choose another")
        elif is_platform_path(each.urlslug):
            message = "is served by the platform itself; choose another"
            is_longer = each.urlslug not in PLATFORM_PATHS  # A running deployment may have that.
            yield Finding(path, message, warning=is_longer, is_error_if_new=True)


def _platform_releases(config: "Config") -> set[str]:
    """Return the names of the platform's Helm releases.

    Those that are common as extensions count only if it installs them.
    """
    optional = {
        "kuberhealthy": config.monitoring.healthchecks.enabled,
        **dict.fromkeys(("rook-ceph", "rook-ceph-cluster"), config.storage.type == "cephfs"),
        "argo-workflows": config.argo_workflows.enabled,
    }
    names = (*_PLATFORM_RELEASES, *optional, f"jupyterhub-{config.namespace}")
    names += PROVIDERS[config.provider].helm_releases
    return {name for name in names if optional.get(name, True)}


def _repeated_names(key: str, extensions: Sequence[_Extension]) -> Iterator[Finding]:
    first_at: dict[str, int] = {}
    for index, each in enumerate(extensions):
        for name in (each.name, *each.former_names):
            if (other := first_at.setdefault(name, index)) != index:
                field = "name" if name == each.name else "former_names"
                message = f"is or was the name of the extension at position {other}; choose another"
                yield Finding((key, index, field), message)
