"""JupyterHub and JupyterLab: images, theme and settings."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SecretStr, TypeAdapter

from repot.config.base import (
    Count,
    FreeForm,
    GitBranch,
    GitUrl,
    Image,
    Line,
    Positive,
    Section,
    matching,
    or_blank,
)
from repot.model.releases import LAST_OF_NEBARI

_ARTWORK = "https://raw.githubusercontent.com/nebari-dev/nebari-design/main"


def _as_python_boolean(value: Any) -> str:
    # The theme takes only text, and compares this one with "True".
    try:
        return str(TypeAdapter(bool).validate_python(value))
    except ValueError:
        raise ValueError("must be true or false") from None


Color = Annotated[str, matching(r"[\w#(),.%/ -]+", "a CSS colour in quotes, such as '#4f4173'")]
Link = Annotated[str, matching(r"[^\s\"<>`\\]*", "an address or path with no space or quote")]
Folder = Annotated[
    str,
    matching(
        r"[^\x00-\x1f\x7f\"'`$\\]*", "a folder's path, with no quote, backslash or dollar sign"
    ),
]
CloneFolder = Annotated[
    str,
    matching(
        r"(?!(?:.*/)?\.\.(?:/|$))[\w.][\w./-]*",
        "a folder within the home directory, of letters, digits, '-', '_', '.' and '/'",
    ),
]


class DefaultImages(Section):
    jupyterhub: Image = LAST_OF_NEBARI.images["jupyterhub"]
    jupyterlab: Image = LAST_OF_NEBARI.images["jupyterlab"]
    dask_worker: Image = LAST_OF_NEBARI.images["dask-worker"]


class HubTheme(Section):
    hub_title: str = "Nebari"
    hub_subtitle: str = "Notebooks, environments and compute for your team"
    welcome: str = "Sign in to start a server. Ask your administrator if you need an account."
    logo: Link = f"{_ARTWORK}/logo-mark/horizontal/Nebari-Logo-Horizontal-Lockup-White-text.svg"
    favicon: Link = f"{_ARTWORK}/symbol/favicon.ico"
    primary_color: Color = "#4f4173"
    primary_color_dark: Color = "#4f4173"
    secondary_color: Color = "#957da6"
    secondary_color_dark: Color = "#957da6"
    accent_color: Color = "#32C574"
    accent_color_dark: Color = "#32C574"
    text_color: Color = "#111111"
    h1_color: Color = "#652e8e"
    h2_color: Color = "#652e8e"
    # `Config` makes it "v" and `nebari_version`.
    version: str = ""
    navbar_color: Color = "#1c1d26"
    navbar_text_color: Color = "#f1f1f6"
    navbar_hover_color: Color = "#db96f3"
    display_version: Annotated[str, BeforeValidator(_as_python_boolean)] = "True"


class Theme(Section):
    jupyterhub: HubTheme = Field(default_factory=HubTheme)


class JupyterHub(Section):
    overrides: FreeForm = Field(default_factory=dict)


class JhubApps(Section):
    enabled: bool = False
    overrides: FreeForm = Field(default_factory=dict)


class IdleCuller(Section):
    """Times are in minutes."""

    terminal_cull_inactive_timeout: Count = 15
    terminal_cull_interval: Count = 5
    kernel_cull_idle_timeout: Count = 15
    kernel_cull_interval: Count = 5
    kernel_cull_connected: bool = True
    kernel_cull_busy: bool = False
    server_shutdown_no_activity_timeout: Count = 15


class Exhibit(Section):
    git: GitUrl
    title: str
    homepage: Link | None = None
    description: str | None = None
    icon: str | None = None
    account: Annotated[Line, or_blank] | None = None
    token: SecretStr | None = None
    branch: GitBranch | None = None
    depth: Positive | None = None


class GallerySettings(Section):
    title: str = "Examples"
    destination: Folder = "examples"
    exhibits: list[Exhibit] = Field(default_factory=list)
    hide_gallery_without_exhibits: bool = True


class JupyterLab(Section):
    dumped_if_set = ("share_gallery_tokens",)

    default_settings: FreeForm = Field(default_factory=dict)
    gallery_settings: GallerySettings = Field(default_factory=GallerySettings)
    idle_culler: IdleCuller = Field(default_factory=IdleCuller)
    initial_repositories: list[dict[CloneFolder, GitUrl]] = Field(default_factory=list)
    preferred_dir: Folder | None = None
    share_gallery_tokens: bool | None = None  # True accepts that every user can read them.


class Pioneer(Section):
    enabled: bool = False
    log_format: str | None = None


class Telemetry(Section):
    jupyterlab_pioneer: Pioneer = Field(default_factory=Pioneer)
