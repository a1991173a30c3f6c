"""What the stage `services` is declared from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pulumi

from repot.components.kit import Platform, Site, Texts, Values
from repot.components.services.backup.schedule import BackupSettings
from repot.components.services.conda_store.conda_store import CondaStoreSettings
from repot.components.services.dask_gateway.dask_gateway import DaskSettings
from repot.components.services.extensions.container import ContainerSettings
from repot.components.services.extensions.helm import ChartSettings
from repot.components.services.jupyterhub.args import HubSettings
from repot.components.services.monitoring.logs import LogsSettings
from repot.components.services.network_policies.policies import NetworkSettings
from repot.components.services.realm.realm import RealmSettings


@dataclass(frozen=True, kw_only=True)
class ArgoSettings:
    """The settings of Argo Workflows."""

    overrides: Values = field(default_factory=dict)
    """Helm values for Argo's chart. They count as secret."""

    runs_controller: bool = False
    """Whether to run Nebari's workflow controller, with which anyone who submits a workflow can act
    as any user. Release 2027.1 does not have it."""


@dataclass(frozen=True, kw_only=True)
class MonitoringSettings:
    """The settings of Prometheus, Grafana and the logs."""

    dashboards: Texts | None = None
    """Grafana's dashboards, as JSON by file name. The default is the platform's own."""

    logs: LogsSettings = field(default_factory=LogsSettings)
    """Where the pods' logs are stored."""


@dataclass(frozen=True, kw_only=True)
class HealthchecksSettings:
    """The settings of Kuberhealthy, which asks each service whether it answers."""

    chart_version: str | None = None
    """The version of its chart, in place of the release's."""


@dataclass(frozen=True, kw_only=True)
class ConfigCopySettings:
    """A config to keep in the Secret `nebari-config-yaml`, for extensions to read."""

    settings: Values
    """The config, as plain data."""

    root_password: pulumi.Input[str]
    """The value for its `security.keycloak.initial_root_password`."""


@dataclass(frozen=True, kw_only=True)
class ServicesArgs:
    """The arguments of `Services`."""

    host: pulumi.Input[str]
    """The platform's domain, from `Ingress.host`."""

    home_claim: pulumi.Input[str]
    """The claim with the home directories, from `Storage.home_claim`."""

    site: Site = field(default_factory=Site)
    """Where the services run."""

    ca_bundle: pulumi.Input[str] | None = None
    """The certificates, as PEM text, that pods trust beside the system's. Give
    `Ingress.certificate` if it has one."""

    verifies_certificate: bool = True
    """Whether pods verify the platform's certificate when they call Keycloak."""

    certificate_secret: pulumi.Input[str] | None = None
    """The same as in `IngressArgs`, so that forward auth trusts that certificate."""

    realm: RealmSettings = field(default_factory=RealmSettings)
    """The realm in which users sign in."""

    hub: HubSettings = field(default_factory=HubSettings)
    """JupyterHub and its users' servers."""

    conda_store: CondaStoreSettings | None = field(default_factory=CondaStoreSettings)
    """conda-store. None leaves it out. Before release 2027.1, Dask Gateway is then left out too."""

    dask: DaskSettings | None = field(default_factory=DaskSettings)
    """Dask Gateway. None leaves it out."""

    argo: ArgoSettings | None = None
    """Argo Workflows."""

    monitoring: MonitoringSettings | None = None
    """Metrics, logs and dashboards."""

    healthchecks: HealthchecksSettings | None = None
    """Kuberhealthy."""

    network: NetworkSettings = field(default_factory=NetworkSettings)
    """What the network policies for users' pods need to know."""

    backup: BackupSettings | None = None
    """Scheduled backups."""

    snapshot_driver: str | None = None
    """A CSI driver, such as ebs.csi.aws.com, whose disks get a daily snapshot."""

    config_copy: ConfigCopySettings | None = None
    """A config to keep in the cluster."""

    charts: Mapping[str, ChartSettings] = field(default_factory=dict)
    """More Helm charts, by name."""

    containers: Mapping[str, ContainerSettings] = field(default_factory=dict)
    """More containers behind the platform's routes, by name."""

    plugins: Mapping[str, Callable[[Platform], pulumi.Input[str] | None]] = field(
        default_factory=dict
    )
    """Functions that declare more, by name. Each may return an address for `Services.urls`. The
    secrets that they generate are backed up."""
