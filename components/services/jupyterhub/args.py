"""What JupyterHub is declared from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pulumi

from repot.components.kit import Placement, RealmAccess, Site, Values
from repot.components.services.jupyterhub.files import HubFiles
from repot.components.services.jupyterhub.sign_in import SignOut


@dataclass(frozen=True, kw_only=True)
class CondaStoreAccess:
    """What the hub and users' servers need of conda-store."""

    claim: pulumi.Input[str]
    service: pulumi.Input[str]  # Name and port, within the namespace.
    apps_token: pulumi.Input[str]  # With which jhub-apps lists a user's environments.
    viewer_token: pulumi.Input[str]  # Users' servers get it if the workflow controller runs.
    default_namespace: str = "nebari-git"
    environments: Values = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class IdleLimits:
    """The idle times after which a server stops its terminals, its kernels and itself.

    Zero minutes means never.
    """

    terminal_minutes: int = 15
    terminal_check_minutes: int = 5
    kernel_minutes: int = 15
    kernel_check_minutes: int = 5
    stops_connected_kernels: bool = True
    stops_busy_kernels: bool = False
    server_minutes: int = 15


@dataclass(frozen=True, kw_only=True)
class LabSettings:
    """The settings of JupyterLab in users' servers."""

    idle: IdleLimits = field(default_factory=IdleLimits)
    preferred_dir: str | None = None
    # By JupyterLab plugin. Each replaces the platform's settings for that plugin.
    default_settings: Values = field(default_factory=dict)
    gallery: Values = field(default_factory=dict)  # Traits of jupyterlab-gallery's manager.
    # Each maps folders in the home directory to Git addresses.
    initial_repositories: Sequence[Mapping[str, str]] = ()
    telemetry: bool = False
    telemetry_log_format: str | None = None


@dataclass(frozen=True, kw_only=True)
class JupyterHubArgs:
    """The arguments of `JupyterHub`."""

    site: Site
    realm: RealmAccess
    user_nodes: Placement
    home_claim: pulumi.Input[str]
    conda_store: CondaStoreAccess
    profiles: Sequence[Values]  # KubeSpawner's, with `access`, `users` and `groups`.
    theme: Mapping[str, str] = field(default_factory=dict)
    lab: LabSettings = field(default_factory=LabSettings)
    # ConfigMaps that users' servers mount, by folder.
    config_maps: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    # API tokens, by service. `monitoring` may read metrics, and any other administers the hub.
    service_tokens: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    sign_out: SignOut = field(default_factory=SignOut)
    argo_enabled: bool = False
    workflow_controller_enabled: bool = False
    apps_enabled: bool = False
    apps_overrides: Values = field(default_factory=dict)
    # Another label of the general nodes, by which the user scheduler is to select them.
    scheduler_nodes: Placement | None = None
    # Helm values. `hub.extraEnv` is added to the platform's variables.
    overrides: Values = field(default_factory=dict)
    files: HubFiles = field(default_factory=HubFiles.packaged)
