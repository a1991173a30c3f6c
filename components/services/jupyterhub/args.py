"""What JupyterHub is declared from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pulumi

from repot.components.kit import Placement, RealmAccess, Site, Values
from repot.components.services.jupyterhub.files import HubFiles
from repot.components.services.jupyterhub.sign_in import SignOut

CONDA_FOLDER = "/home/conda"
_ONE_PROFILE = (
    {
        "display_name": "Standard",
        "default": True,
        "kubespawner_override": {
            "cpu_limit": 2,
            "cpu_guarantee": 1,
            "mem_limit": "8G",
            "mem_guarantee": "4G",
        },
    },
)


@dataclass(frozen=True, kw_only=True)
class CondaStoreAccess:
    """What the hub and users' servers need of conda-store."""

    claim: pulumi.Input[str]
    """The claim with the environments."""
    service: pulumi.Input[str]
    """The server's Service and port, within the namespace."""
    apps_token: pulumi.Input[str]
    """The token with which jhub-apps lists a user's environments, before release 2027.1."""
    viewer_token: pulumi.Input[str]
    """The token that users' servers get if the workflow controller runs."""
    default_namespace: str = "nebari-git"
    """The conda-store namespace that every user can view."""
    environments: Values = field(default_factory=dict)
    """The environments that are built there."""


@dataclass(frozen=True, kw_only=True)
class IdleLimits:
    """The idle times after which a server stops its terminals, its kernels and itself.

    Zero minutes means never.
    """

    terminal_minutes: int = 15
    """The idle time after which a terminal is closed."""
    terminal_check_minutes: int = 5
    """The time between looks at the terminals."""
    kernel_minutes: int = 15
    """The idle time after which a kernel is stopped."""
    kernel_check_minutes: int = 5
    """The time between looks at the kernels."""
    stops_connected_kernels: bool = True
    """Whether a kernel counts as idle while a browser is connected to it."""
    stops_busy_kernels: bool = False
    """Whether a kernel counts as idle while it computes."""
    server_minutes: int = 15
    """The time with no kernel or terminal after which the server stops."""


@dataclass(frozen=True, kw_only=True)
class LabSettings:
    """The settings of JupyterLab in users' servers."""

    idle: IdleLimits = field(default_factory=IdleLimits)
    """When idle things are stopped."""
    preferred_dir: str | None = None
    """The folder that the file browser starts in."""
    default_settings: Values = field(default_factory=dict)
    """Settings by JupyterLab plugin. Each replaces the platform's for that plugin."""
    gallery: Values = field(default_factory=dict)
    """The traits of jupyterlab-gallery's manager."""
    initial_repositories: Sequence[Mapping[str, str]] = ()
    """Repositories to clone. Each item maps folders in the home directory to Git addresses."""
    telemetry: bool = False
    """Whether JupyterLab Pioneer logs what users do."""
    telemetry_log_format: str | None = None
    """The format of those log lines."""


@dataclass(frozen=True, kw_only=True)
class HubSettings:
    """The settings of JupyterHub and of its users' servers."""

    profiles: Sequence[Values] = _ONE_PROFILE
    """KubeSpawner's profiles, each with an optional `access`, `users` and `groups`. The default is
    one with two cores and 8 GB."""

    user_nodes: Placement | None = None
    """The nodes that run users' servers. With none, they are the site's general ones."""

    theme: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    """The texts and colours of the hub's pages, by the keys of the config's `theme.jupyterhub`."""

    lab: LabSettings = field(default_factory=LabSettings)
    """The settings of JupyterLab."""

    sign_out: SignOut = field(default_factory=SignOut)
    """The other sessions that end when a user signs out."""

    apps_enabled: bool = False
    """Whether jhub-apps replaces the hub's home page. It needs conda-store, and a release
    before 2027.1."""

    apps_overrides: Values = field(default_factory=dict)
    """The traits of jhub-apps. They count as secret."""

    scheduler_nodes: Placement | None = None
    """Another label of the general nodes, by which the user scheduler is to select them.
    Release 2027.1 has no such scheduler."""

    overrides: Values = field(default_factory=dict)
    """Helm values, which count as secret. `hub.extraEnv` is added to the platform's variables."""

    files: HubFiles = field(default_factory=HubFiles.packaged)
    """The code and dotfiles to mount. An imported deployment gives those that it runs."""


@dataclass(frozen=True, kw_only=True)
class JupyterHubArgs(HubSettings):
    """The arguments of `JupyterHub`."""

    realm: RealmAccess
    """The realm in which users sign in, from `Realm.access`."""

    home_claim: pulumi.Input[str]
    """The claim with the home directories, from `Storage.home_claim`."""

    site: Site = field(default_factory=Site)
    """Where the hub runs."""

    conda_store: CondaStoreAccess | None = None
    """The conda-store whose environments users' servers mount. With none, they have only their
    image's."""

    config_maps: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    """The names of more ConfigMaps for users' servers to mount, by folder."""

    service_tokens: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    """API tokens, by service. `monitoring` may read metrics, `repot` may remove the user of the
    check `notebook`, and any other administers the hub."""

    argo_enabled: bool = False
    """Whether users' servers get a token for Argo Workflows."""

    workflow_controller_enabled: bool = False
    """Whether they get the token for conda-store that notebook jobs in Argo need."""
