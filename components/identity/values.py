"""Helm values for the two generations of Keycloak's chart."""

from dataclasses import dataclass
from typing import Any

import pulumi

from repot.components.kit import ChartClaims, Site, packaged_text, terraform_json
from repot.model.keycloak import BASE_PATH, DATABASE_RELEASE, ROOT_USER

_ACCOUNTS = "every account, password and group membership"

BUNDLED_DATABASE_CLAIMS = ChartClaims(
    holds=_ACCOUNTS,
    shaped_by=[
        "postgresql.enabled",
        "postgresql.persistence.enabled",
        "postgresql.persistence.existingClaim",
        "postgresql.replication.enabled",
        "postgresql.nameOverride",
        "postgresql.fullnameOverride",
    ],
)
# No config key reaches this release's values.
SEPARATE_DATABASE_CLAIMS = ChartClaims(holds=_ACCOUNTS, shaped_by=[])

_METRICS_DOWNLOADS = "https://github.com/aerogear/keycloak-metrics-spi/releases/download"
_METRICS_SHA256 = {
    "2.5.3": "9b3f52f842a66dadf5ff3cc3a729b8e49042d32f84510a5d73d41a2e39f29a96",
    "7.0.0": "e7ec72ab1699e57a25b61cb5e3ef1c532ec9858ed6931c1b491d3368f5d007b8",
}
_METRICS_VOLUME = "metrics-plugin"
_THEMES_VOLUME, _THEMES_FOLDER = "custom-themes", "/opt/data/custom-themes"


@dataclass(frozen=True, kw_only=True)
class Themes:
    """A git repository of login themes. Only Keycloak 15 loads them."""

    enabled: bool = False
    repository: str = ""
    branch: str = "main"


def wildfly_values(site: Site, themes: Themes) -> dict[str, Any]:
    """Keycloak 15, with PostgreSQL inside the chart."""
    init_containers = [_metrics_download(site, "2.5.3")]
    if themes.enabled:
        init_containers.append(_theme_clone(site, themes))
    return {
        **_common_values(site, themes),
        "postgresql": {
            "image": site.images["postgresql"].bitnami_values(),
            "primary": {"nodeSelector": site.general.node_selector},
        },
        "startupScripts": {
            "keycloak.cli": '{{- .Files.Get "scripts/keycloak.cli" | nindent 2 }}\n',
            "nebariadminuser.sh": _script("add-administrators.sh"),
            "mv-custom-themes.sh": _script("install-themes.sh"),
        },
        "extraEnv": _environment({"PROXY_ADDRESS_FORWARDING": "true"}),
        "extraInitContainers": _list(init_containers),
        "extraVolumes": _list(
            [{"name": each, "emptyDir": {}} for each in (_METRICS_VOLUME, _THEMES_VOLUME)]
        ),
        "extraVolumeMounts": _list(
            [
                {"name": _METRICS_VOLUME, "mountPath": "/opt/jboss/keycloak/providers/"},
                {"name": _THEMES_VOLUME, "mountPath": _THEMES_FOLDER},
            ]
        ),
    }


def quarkus_values(site: Site, themes: Themes, host: pulumi.Input[str]) -> dict[str, Any]:
    """Keycloak 26, on the database of `database_values`."""
    database = f"{DATABASE_RELEASE}-postgresql"
    settings = {
        "KC_HOSTNAME_PATH": BASE_PATH,
        "KC_HOSTNAME_STRICT": "false",
        "KC_HOSTNAME_STRICT_HTTPS": "false",
        "KC_HTTP_ENABLED": "true",
        "KC_PROXY_HEADERS": "xforwarded",
        "KC_HEALTH_ENABLED": "true",
        "KC_METRICS_ENABLED": "true",
        "KEYCLOAK_ADMIN": ROOT_USER,
    }
    from_values = {
        "KC_HOSTNAME": "external_url",
        "KEYCLOAK_ADMIN_PASSWORD": "initial_root_password",
    }
    quoted = "".join(
        f"- name: {name}\n  value: {{{{ .Values.{key} | quote }}}}\n"
        for name, key in from_values.items()
    )
    return {
        **_common_values(site, themes),
        "external_url": host,
        "command": ["/opt/keycloak/bin/kc.sh"],
        "args": ["start"],
        "cache": {"stack": "jdbc-ping"},
        "http": {"relativePath": BASE_PATH},
        "proxy": {"enabled": True, "mode": "edge"},
        "dbchecker": {"enabled": True},
        "database": {
            "vendor": "postgres",
            "hostname": database,
            "port": 5432,
            "database": "keycloak",
            "username": "keycloak",
            "existingSecret": database,
            "existingSecretPasswordKey": "password",
        },
        "extraEnv": _environment(settings) + quoted,
        "extraInitContainers": _list([_metrics_download(site, "7.0.0")]),
        "extraVolumes": _list([{"name": _METRICS_VOLUME, "emptyDir": {}}]),
        "extraVolumeMounts": _list(
            [{"name": _METRICS_VOLUME, "mountPath": "/opt/keycloak/providers/"}]
        ),
    }


def database_values(site: Site) -> dict[str, Any]:
    return {
        "auth": {"database": "keycloak", "username": "keycloak"},
        "primary": {"nodeSelector": site.general.node_selector},
    }


def _common_values(site: Site, themes: Themes) -> dict[str, Any]:
    return {
        "image": {"repository": site.images["keycloak"].name},
        "imagePullSecrets": [{"name": "extcrcreds"}],
        "ingress": {"enabled": False},
        "nodeSelector": site.general.node_selector,
        "customThemes": vars(themes),
    }


def _metrics_download(site: Site, version: str) -> dict[str, Any]:
    """The realm's event listener is an extension, which the image lacks."""
    jar = f"keycloak-metrics-spi-{version}.jar"
    url = f"{_METRICS_DOWNLOADS}/{version}/{jar}"
    return {
        "name": "initialize-spi-metrics-jar",
        "image": str(site.images["busybox"]),
        "command": [
            "sh",
            "-c",
            _script("download.sh"),
            "sh",
            url,
            f"/data/{jar}",
            _METRICS_SHA256[version],
        ],
        "securityContext": {"runAsUser": 0},
        "volumeMounts": [{"name": _METRICS_VOLUME, "mountPath": "/data"}],
    }


def _theme_clone(site: Site, themes: Themes) -> dict[str, Any]:
    settings = {
        "REPO": themes.repository,
        "BRANCH": themes.branch,
        "ROOT": _THEMES_FOLDER,
        "DEST": "themes",
        "ONE_TIME": "true",
        "GROUP_WRITE": "true",
        "SSH": "false",
    }
    return {
        "name": "keycloak-git-sync",
        "image": str(site.images["git-sync"]),
        "env": [{"name": f"GIT_SYNC_{name}", "value": value} for name, value in settings.items()],
        "securityContext": {"runAsUser": 0, "runAsGroup": 1000},
        "volumeMounts": [{"name": _THEMES_VOLUME, "mountPath": _THEMES_FOLDER}],
    }


def _environment(variables: dict[str, str]) -> str:
    return _list([{"name": name, "value": value} for name, value in variables.items()])


def _list(items: list[dict[str, Any]]) -> str:
    """The chart takes these lists as text, and appends it to lists of its own."""
    return "".join(f"- {terraform_json(item)}\n" for item in items)


def _script(name: str) -> str:
    return packaged_text(__package__, f"pod/{name}")
