"""Every way in which an adopted deployment differs from Nebari's before it is hardened."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from repot.migrate.comparison import Mismatch
from repot.model.properties import label


@dataclass(frozen=True)
class Difference:
    """A deliberate difference from Nebari, with its reason."""

    resource: str  # A shell pattern, as is each path. See `Mismatch`.
    paths: Sequence[str]  # Empty for a resource that only one side has.
    reason: str

    def covers(self, mismatch: Mismatch) -> bool:
        return fnmatchcase(mismatch.resource, self.resource) and any(
            fnmatchcase(mismatch.path, path) for path in self.paths or [""]
        )


# Entries of Nebari's state with nothing behind them.
BOOKKEEPING = [
    Difference("*local_*file.*", [], "Nothing is rendered to disk for a later step to read."),
    Difference(
        "*null_resource.*", [], "It only made OpenTofu replace a claim's users with the claim."
    ),
    Difference("*terraform_data.*", [], "OpenTofu's own bookkeeping."),
]
_ANNOTATIONS = [
    Difference(
        "PersistentVolumeClaim/*",
        ["metadata.annotations.pulumi.com/skipAwait"],
        "Tells Pulumi not to wait for a claim that binds only once a pod mounts it.",
    ),
    Difference(
        "Service/*",
        ["metadata.annotations.pulumi.com/*"],
        "Tells Pulumi to wait only for a load balancer's address, as OpenTofu does.",
    ),
]
_ARGO_ADMISSION = "Argo's admission endpoint gave out users' tokens, and moves to a secret path."
# The holes that an update to a route, a webhook or the realm closes, even in a held stack.
LOCKDOWN = [
    Difference("IngressRoute/argo", ["spec.routes.[01].match"], _ARGO_ADMISSION),
    Difference("Middleware/argo-prefix", ["spec.stripPrefix.prefixes.*"], _ARGO_ADMISSION),
    Difference(
        "*WebhookConfiguration/argo-admission", ["webhooks.0.clientConfig.url"], _ARGO_ADMISSION
    ),
    Difference(
        "IngressRoute/keycloak", ["spec.routes.0.match"], "Keycloak's metrics stop being public."
    ),
    Difference(
        "IngressRoute/conda-store",
        ["spec.routes.0.match"],
        "conda-store's metrics, task list and API reference stop being public.",
    ),
    Difference(
        "IngressRoute/conda-store-minio",
        ["spec.routes.0.match"],
        "Only downloads from conda-store's bucket reach MinIO.",
    ),
    Difference(
        "IngressRoute/monitoring", ["spec.routes.0.match"], "Grafana's metrics stop being public."
    ),
    Difference(
        "RealmUserProfile/realm-profile",
        ["unmanagedAttributePolicy"],
        "Only administrators can edit the attributes that grant profiles.",
    ),
]
# All that the cutover of an adopted deployment may change. None of it restarts a pod.
AT_CUTOVER = [
    *_ANNOTATIONS,
    *LOCKDOWN,
    Difference(
        "Secret/config-copy-yaml",
        ["data.nebari-config.yaml*"],
        "The config's own copy gets repot's keys and layout. No pod of the platform mounts it.",
    ),
]

DIFFERENCES = [
    *BOOKKEEPING,
    *_ANNOTATIONS,
    *LOCKDOWN,
    # Keycloak
    Difference(
        "RandomPassword/keycloak-root-password",
        [],
        "Root's first password when the config has none. Nebari drew a new one on every run.",
    ),
    Difference(
        "Release/keycloak",
        [
            "values.startupScripts.*.sh",
            "values.extraEnv",
            "values.extraInitContainers",
            "values.extraVolume*",
        ],
        "Start-up scripts and templates are repot's own, and keep passwords from the shell.",
    ),
    Difference(
        "Release/keycloak",
        ["values.extraEnvFrom", "values.secrets"],
        "The administrators' passwords come from a Secret.",
    ),
    Difference(
        "Release/jupyterhub",
        [
            "values.custom.firewall",
            "values.custom.workflow-controller-enabled",
            "values.singleuser.cloudMetadata",
        ],
        "repot's own hub code gives each server a firewall, and only the tokens that it needs.",
    ),
    # AWS
    Difference(
        "Tag/cluster-*", [], "Nebari's CLI set these autoscaling group tags, outside its state."
    ),
    Difference(
        "Policy/cluster-autoscaling",
        ["name"],
        "Nebari's name ends in a timestamp. A new deployment's is fixed.",
    ),
    Difference(
        "Role*/cluster-ebs*",
        [],
        "The EBS driver gets a role of its own, as in Nebari 2026, whatever its nodes run.",
    ),
    Difference(
        "Addon/cluster-aws-ebs-csi-driver",
        ["serviceAccountRoleArn"],
        "Without its own role, the EBS driver has no credentials on Amazon Linux 2023.",
    ),
    # JupyterHub
    Difference(
        "Release/jupyterhub",
        [
            "values.hub.extraConfig.0[1-4]-*.py",
            "values.hub.extraFiles",
            "values.custom.init-images",
        ],
        "The hub's code is repot's own, and reads the names of its init containers' images.",
    ),
    Difference(
        "Release/jupyterhub",
        ["values.singleuser.storage.type", "values.singleuser.storage.extraVolumeMounts.0"],
        "repot's own hub code makes every mount itself, and adds the operator's to them.",
    ),
    Difference(
        "Release/jupyterhub",
        ["values.prePuller"],
        "The Job that waits for image pulls runs on the general nodes; Nebari left it unplaced.",
    ),
    Difference(
        "ConfigMap/jupyterhub-user-etc-jupyter",
        [
            "data.jupyter_server_config.*",
        ],
        "The server's settings files are repot's own, and take the config's values from JSON.",
    ),
    Difference(
        "ConfigMap/jupyterhub-user-etc-ipython",
        ["data.ipython_config.py"],
        "The file is repot's own.",
    ),
    Difference(
        "ConfigMap/jupyterhub-user-etc-skel",
        ["data..bash*", "data..profile"],
        "The dotfiles are repot's own.",
    ),
    Difference(
        "ConfigMap/jupyterhub-user-git-clone-update",
        ["data.git-clone-update.sh"],
        "The script is repot's own, and leaves the owners and modes of users' files alone.",
    ),
    # conda-store and Dask Gateway
    Difference(
        "ConfigMap/conda-store-code", ["data.*.py"], "conda-store's pod code is repot's own."
    ),
    Difference(
        "ConfigMap/dask-gateway-server", ["data.*.py"], "The gateway's pod code is repot's own."
    ),
    Difference(
        "ConfigMap/dask-gateway-controller",
        ["data.*.py"],
        "The controller's pod code is repot's own.",
    ),
    Difference(
        "Deployment/conda-store-*",
        ["spec.template.metadata.annotations.checksum/config-map"],
        "The checksum of repot's own pod code.",
    ),
    Difference(
        "Deployment/dask-gateway-*",
        ["spec.template.metadata.annotations.checksum/config-map"],
        "The checksum of repot's own pod code.",
    ),
    Difference(
        "Secret/dask-gateway-settings",
        ["data.config.json.profile-order"],
        "repot's own gateway code offers the first profile in the file as the default.",
    ),
    Difference(
        "Deployment/dask-gateway-*",
        ["spec.template.metadata.annotations.checksum/secret"],
        "The checksum of those settings.",
    ),
    # Monitoring, and the config's own copy
    Difference(
        "ConfigMap/monitoring-dashboards", ["data.*.json"], "The dashboards are repot's own."
    ),
    Difference(
        "Release/monitoring",
        ["values.prometheus.prometheusSpec.additionalScrapeConfigs.1.static_configs.0.targets.0"],
        "On 2026.3 Nebari scrapes Keycloak at a Service name that no longer exists.",
    ),
    Difference(
        "Secret/config-copy-yaml",
        ["data.nebari-config.yaml"],
        "The same settings from another YAML writer. Each setting is still compared.",
    ),
    Difference(
        "Release/logs-loki",
        ["values.monitoring.selfMonitoring.enabled", "values.test"],
        "Drops Grafana Agent objects that nothing reads, whose CRDs Helm no longer installs.",
    ),
]

_CONTROLLER_OFF = "With the workflow controller off, Nebari leaves all of it but the pods."
# Further ones, which only some settings bring about.
WHEN_CUSTOMISED = [
    Difference(
        "*Job/registry-login",
        ["*.containers.0.image"],
        "repot's own script runs on an image with a fixed version.",
    ),
    Difference(
        "ConfigMap/jupyterhub-user-etc-jupyter",
        ["data.jupyter_jupyterlab_pioneer_config.py", "data.telemetry.json"],
        "The telemetry file is repot's own, and takes the log format from JSON.",
    ),
    Difference(
        "ConfigMap/jupyterhub-user-jupyterlab-settings",
        ["data.overrides.json.*"],
        "Terraform turns numbers and booleans in `default_settings` into text.",
    ),
    Difference(
        "Secret/conda-store-settings",
        ["data.config.json.extra-settings.*"],
        "Terraform turns numbers and booleans in `extra_settings` into text.",
    ),
    Difference(
        "*Job/registry-login",
        ["*.containers.0.command.2", "spec.template.metadata", "spec.schedule"],
        "The script is repot's own, and keeps the old token if it gets no new one. It runs when "
        "the keys change and every eight hours, where Nebari's runs in each minute of those hours.",
    ),
    Difference(
        "StorageClass/ceph",
        ["parameters.pool", "parameters.clusterID"],
        "Nebari copies these from the chart's own class, which lacks them in the recording.",
    ),
    Difference(
        "Deployment/extension-*",
        ["spec.template.spec.affinity"],
        "An extension runs on the general nodes; Nebari left it unplaced.",
    ),
    Difference(
        "Release/jupyterhub",
        ["values.custom.profiles.*.position"],
        "repot's own hub code offers options and choices in the order of the file.",
    ),
    Difference(
        "IngressRoute/extension-*",
        ["spec.routes.0.priority"],
        "An extension's route can neither capture a platform path nor be hidden by one.",
    ),
    Difference("IngressRoute/argo", ["spec.routes.*"], _CONTROLLER_OFF),
    Difference("argo-workflows.kubernetes_*", [], _CONTROLLER_OFF),
    Difference(
        "RandomPassword/hub-token-monitoring",
        [],
        "It is drawn with monitoring off too, so that switching it off deletes no secret.",
    ),
    Difference(
        "Release/jupyterhub",
        ["values.custom.node-taint-tolerations.*.value"],
        "A taint with no value is tolerated with an empty one, where Nebari has null.",
    ),
    Difference(
        "Secret/dask-gateway-settings",
        ["data.config.json.cluster.*.tolerations.*.value"],
        "A taint with no value is tolerated with an empty one, where Nebari has null.",
    ),
    Difference(
        "Deployment/*",
        ["*.checksum/secret", "*.checksum/conda-environments"],
        "The checksum of those settings, or of no environments, which Nebari takes as null.",
    ),
]


def is_locked_down(urn: str) -> bool:
    """Return whether the cutover closes a hole in this resource."""
    return any(fnmatchcase(label(urn), each.resource) for each in LOCKDOWN)


def reason_for(mismatch: Mismatch, known: Sequence[Difference]) -> str | None:
    return next((each.reason for each in known if each.covers(mismatch)), None)


def unexplained(mismatches: Sequence[Mismatch]) -> list[Mismatch]:
    return [each for each in mismatches if not reason_for(each, DIFFERENCES)]
