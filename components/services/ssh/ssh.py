"""The SSH server, which takes a hub token for a password.

Nebari's SFTP server accepts any user's token for any user name. It is declared only until an
adopted deployment is hardened.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_tls as tls

from repot.components.kit import (
    Component,
    Container,
    Exposure,
    Files,
    Mount,
    Port,
    Route,
    RouteArgs,
    Rule,
    Site,
    Workload,
    WorkloadArgs,
    claim_volume,
    config_map,
    secret,
)

_SSH_PORT = 8022
_SFTP_PORT = 8023
_HOST_KEY_FILE = "jupyterhub-ssh.host-key"
_SECRETS_FOLDER = "/etc/jupyterhub-ssh/secrets"
_SETTINGS_MOUNT = Mount("config", "/etc/jupyterhub-ssh/config", read_only=True)


@dataclass(frozen=True, kw_only=True)
class SshArgs:
    """The arguments of `Ssh`."""

    site: Site
    home_claim: pulumi.Input[str]


class Ssh(Component):
    """The SSH server, through which users reach their own servers."""

    def __init__(
        self, name: str, args: SshArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:Ssh", name, opts)
        self._site = args.site
        self._hub_url = f"http://proxy-public.{args.site.namespace}:80"
        host_key = tls.PrivateKey(
            self.part("host-key"),
            algorithm="RSA",
            rsa_bits=2048,
            opts=self.child(data="the host key that users' SSH clients trust"),
        )
        texts = {"values.yaml": _settings(self._hub_url, debug=not args.site.hardened)}
        settings = config_map(self, "settings", args.site, _physical_name("ssh"), texts)
        self._declare_ssh(host_key.private_key_pem, settings)
        if not args.site.hardened:
            self._declare_sftp(host_key.private_key_pem, settings, args.home_claim)
        self.host_public_key: pulumi.Output[str] = host_key.public_key_openssh
        self.register_outputs({})

    def _declare_ssh(self, host_key: pulumi.Output[str], settings: Files) -> None:
        keys = secret(self, "ssh", self._site, _physical_name("ssh"), {_HOST_KEY_FILE: host_key})
        container = Container(
            name="jupyterhub-ssh",
            image=self._site.images["ssh"],
            ports=[Port("ssh", _SSH_PORT)],
            mounts=[Mount("secrets", _SECRETS_FOLDER, read_only=True), _SETTINGS_MOUNT],
            security={"allowPrivilegeEscalation": False, "runAsNonRoot": True, "runAsUser": 1000},
            extra={"imagePullPolicy": "Always"},
            requests={"cpu": "10m", "memory": "64Mi"},
            probe={"tcpSocket": {"port": _SSH_PORT}},
            capabilities=(),
            read_only=True,
        )
        volumes = [keys.volume("secrets"), settings.volume("config")]
        self._serve("ssh", _SSH_PORT, container, volumes)

    def _declare_sftp(
        self, host_key: pulumi.Output[str], settings: Files, home_claim: pulumi.Input[str]
    ) -> None:
        texts: dict[str, pulumi.Input[str]] = {"hostKey": host_key, "hubUrl": self._hub_url}
        keys = secret(self, "sftp", self._site, _physical_name("sftp"), texts)
        container = Container(
            name="jupyterhub-sftp",
            image=self._site.images["sftp"],
            ports=[Port("sftp", 22)],
            mounts=[
                Mount("home", "/mnt/home", sub_path="home"),
                _SETTINGS_MOUNT,
                Mount("secrets", "/etc/jupyterhub-sftp/config", read_only=True),
            ],
            security={"privileged": True},  # It bind-mounts each user's home into a chroot.
            extra={"imagePullPolicy": "Always"},
        )
        volumes = [
            claim_volume("home", home_claim),
            settings.volume("config"),
            keys.volume("secrets", defaultMode=0o600),  # sshd refuses a key that others can read.
        ]
        self._serve("sftp", _SFTP_PORT, container, volumes)

    def _serve(
        self, protocol: str, port: int, container: Container, volumes: Sequence[dict[str, Any]]
    ) -> None:
        name = _physical_name(protocol)
        exposure = Exposure(name=name, ports=[Port(protocol, port, target=protocol)])
        workload = WorkloadArgs(
            site=self._site,
            name=name,
            selector={"app.kubernetes.io/component": container.name},
            containers=[container],
            volumes=volumes,
            services={"service": exposure},
        )
        server = Workload(self.part(protocol), workload, self.child())
        route = RouteArgs(
            site=self._site,
            name=f"jupyterhub-{protocol}-ingress",
            host=None,
            rules=[Rule(service=server.service_name("service"), port=port)],
            entry_point=protocol,
        )
        Route(self.part(protocol), route, self.child())


def _physical_name(protocol: str) -> str:
    return f"nebari-jupyterhub-{protocol}"


def _settings(hub_url: str, debug: bool) -> str:
    return (
        f"hubUrl: {hub_url}\n"
        "ssh:\n"
        "  config:\n"
        "    JupyterHubSSH:\n"
        f"      debug: {str(debug).lower()}\n"
        f"      host_key_path: {_SECRETS_FOLDER}/{_HOST_KEY_FILE}\n"
    )
