"""The settings that parse but would have no effect. Each is refused, so that none is ignored."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from repot.config.findings import Finding
from repot.config.ingress import IngressOverrides
from repot.config.keys import default_at, select
from repot.config.problems import nearest
from repot.config.root import Config
from repot.model.clouds.registry import PROVIDERS


@dataclass(frozen=True)
class Unsupported:
    """A setting that would have no effect, and what to do instead."""

    key: str  # `*` stands for any key or position.
    remedy: str = "remove it"
    values: tuple[str, ...] = ()  # Only these. If empty, any value but the default.
    unless: tuple[str, ...] = ()  # The keys under `*` that do have their effect.
    when: Callable[[Config], bool] = lambda config: True
    given: str = ""  # The key that `when` reads.


# Moving the value to the key that does work would change a running deployment.
_NEVER_READ = "Nebari ignored it too, so remove it, which changes nothing that runs"

UNSUPPORTED = (
    Unsupported("terraform_state.type", "give state.url instead", values=("existing",)),
    Unsupported("terraform_state.backend", "give state.url instead"),
    Unsupported("terraform_state.config", "give state.url instead"),
    Unsupported(
        "storage.type",
        "kind's nodes have no block devices for it, so use nfs",
        values=("cephfs",),
        when=lambda config: "cephfs" not in PROVIDERS[config.provider].storage_types,
        given="provider",
    ),
    Unsupported(
        "storage.type",
        "it needs `provider: aws`, so use nfs",
        values=("efs",),
        when=lambda config: "efs" not in PROVIDERS[config.provider].storage_types,
        given="provider",
    ),
    Unsupported("amazon_web_services.node_groups.*.permissions_boundary", _NEVER_READ),
    Unsupported("conda_store.object_storage", _NEVER_READ),
    Unsupported(
        "security.keycloak.themes.*",
        "Keycloak themes need release 2025.10, so remove it",
        when=lambda config: config.release == "2026.3",
        given="nebari_version",
    ),
    Unsupported(
        "ingress.terraform_overrides.*",
        f"it takes only {', '.join(IngressOverrides.known_keys())}",
        unless=tuple(IngressOverrides.known_keys()),
    ),
)


def unsupported(config: Config) -> Iterator[Finding]:
    data = config.revealed()
    for row in UNSUPPORTED:
        if not row.when(config):
            continue
        for path, value in select(data, row.key):
            refused = value in row.values if row.values else value != default_at(Config, path)
            if not refused or path[-1] in row.unless:
                continue
            what = f"`{path[-1]}: {value}`" if row.values else "this setting"
            meant = nearest(str(path[-1]), row.unless)
            remedy = f"did you mean {meant}?" if meant else row.remedy
            yield Finding(
                path,
                f"this version of repot cannot deploy {what}; {remedy}",
                given=((row.given,),) if row.given else (),
            )
