"""Helm values for the two charts of Keycloak that the releases before 2027.1 install."""

from typing import Any

import pulumi

from repot.components.identity.args import ACCOUNTS, Themes
from repot.components.kit import ChartClaims, Image, Site, Values, packaged_text, terraform_json
from repot.components.kit.workload import requests, secret_key
from repot.model.keycloak import BASE_PATH, CONCURRENT_SIGN_INS, DATABASE_RELEASE, ROOT_USER

BUNDLED_DATABASE_CLAIMS = ChartClaims(
    holds=ACCOUNTS,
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
SEPARATE_DATABASE_CLAIMS = ChartClaims(holds=ACCOUNTS, shaped_by=[])

_BUNDLED_DATABASE = "keycloak-postgresql"  # Its Service and its Secret.
_METRICS_DOWNLOADS = "https://github.com/aerogear/keycloak-metrics-spi/releases/download"
_METRICS_SHA256 = {
    "2.5.3": "9b3f52f842a66dadf5ff3cc3a729b8e49042d32f84510a5d73d41a2e39f29a96",
    "7.0.0": "e7ec72ab1699e57a25b61cb5e3ef1c532ec9858ed6931c1b491d3368f5d007b8",
}
_METRICS_VOLUME = "metrics-plugin"
_THEMES_VOLUME, _THEMES_FOLDER = "custom-themes", "/opt/data/custom-themes"


def wildfly_values(site: Site, themes: Themes) -> dict[str, Any]:
    """Return the values for Keycloak 15, with PostgreSQL inside the chart."""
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


def administrators_values(overrides: Values) -> dict[str, Any]:
    """Return the values that give either chart's pod the two passwords from a Secret."""
    passwords = {
        "KEYCLOAK_ADMIN_PASSWORD": "{{ .Values.initial_root_password }}",
        "BOT_PASSWORD": "{{ .Values.nebari_bot_password }}",
    }
    source = '- secretRef: {name: {{ include "keycloak.fullname" . }}-administrators}\n'
    return {
        "secrets": {"administrators": {"stringData": passwords}},
        "extraEnvFrom": _appended(overrides.get("extraEnvFrom"), source),
    }


def own_password_values(site: Site, given: Values, password: pulumi.Input[str]) -> dict[str, Any]:
    """Return the values that give Keycloak 15's database a password other than the default."""
    variables = {"PGHOST": _BUNDLED_DATABASE, "PGUSER": "keycloak", "PGDATABASE": "keycloak"}
    stored = secret_key(_BUNDLED_DATABASE, "postgresql-password")
    container = {
        "name": "replace-database-password",
        "image": str(site.images["postgresql"]),
        "command": ["sh", "-c", _script("replace-database-password.sh")],
        "env": [
            *({"name": name, "value": value} for name, value in variables.items()),
            *({"name": name, "valueFrom": stored} for name in ("PGPASSWORD", "NEW_PASSWORD")),
        ],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "postgresql": {"postgresqlPassword": password},
        "extraInitContainers": _appended(given.get("extraInitContainers"), _list([container])),
    }


def hardened_values(site: Site) -> dict[str, Any]:
    """Return what either chart gains on a hardened site."""
    image = site.images["keycloak"]
    values = {**requests("100m", "768Mi"), "image": {"tag": image.tag}}
    if site.release.keycloak_major < 26:
        values["startupScripts"] = {"read-only-attributes.cli": _script("read-only-attributes.cli")}
    return values


def quarkus_values(site: Site, themes: Themes, host: pulumi.Input[str]) -> dict[str, Any]:
    """Return the values for Keycloak 26, on the database of `database_values`."""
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
    if site.hardened:
        settings |= CONCURRENT_SIGN_INS
    hostname = "- name: KC_HOSTNAME\n  value: {{ .Values.external_url | quote }}\n"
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
        "extraEnv": _environment(settings) + hostname,
        "extraInitContainers": _list([_metrics_download(site, "7.0.0")]),
        "extraVolumes": _list([{"name": _METRICS_VOLUME, "emptyDir": {}}]),
        "extraVolumeMounts": _list(
            [{"name": _METRICS_VOLUME, "mountPath": "/opt/keycloak/providers/"}]
        ),
    }


def database_values(site: Site, image: Image | None) -> dict[str, Any]:
    """Return the values of Keycloak 26's database. With no image, the chart chooses its latest."""
    values: dict[str, Any] = {
        "auth": {"database": "keycloak", "username": "keycloak"},
        "primary": {"nodeSelector": site.general.node_selector},
    }
    if image:
        # Without this, the chart refuses every repository but its own, which has only `latest`.
        values["global"] = {"security": {"allowInsecureImages": True}}
        values["image"] = image.bitnami_values()
    return values


def _common_values(site: Site, themes: Themes) -> dict[str, Any]:
    return {
        "image": {"repository": site.images["keycloak"].name},
        "imagePullSecrets": [{"name": "extcrcreds"}],
        "ingress": {"enabled": False},
        "nodeSelector": site.general.node_selector,
        "customThemes": vars(themes),
    }


def _metrics_download(site: Site, version: str) -> dict[str, Any]:
    """Return the container that downloads the realm's event listener, which the image lacks."""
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
    """Return a list as text, which the chart appends to lists of its own."""
    return "".join(f"- {terraform_json(item)}\n" for item in items)


def _appended(given: object, own: str) -> pulumi.Input[str]:
    """Return one of the chart's textual lists with more items. The given part may be secret."""
    return pulumi.Output.secret(f"{str(given).rstrip()}\n{own}") if given else own


def _script(name: str) -> str:
    return packaged_text(__package__, f"pod/{name}")
