"""A Job whose containers run one after another, and what such Jobs know of a platform."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

from repot.model.releases import SoftwareRelease

Manifest = dict[str, Any]

# Where a pod has the files of its own Secret.
GIVEN = "/etc/restic"


@dataclass(frozen=True, kw_only=True)
class Database:
    """How a Job reaches one PostgreSQL database."""

    host: str  # Also the name of the Secret with its password.
    password_key: str
    user: str
    name: str
    image: str  # The server's own, since an archive is of one major version.

    @property
    def password(self) -> Manifest:
        return {"secretKeyRef": {"name": self.host, "key": self.password_key}}

    @property
    def variables(self) -> dict[str, Any]:
        return {
            "PGHOST": self.host,
            "PGUSER": self.user,
            "PGDATABASE": self.name,
            "PGPASSWORD": self.password,
            "PGCONNECT_TIMEOUT": "30",
        }


@dataclass(frozen=True, kw_only=True)
class JobSite:
    """What the Jobs on a platform's data know of it."""

    deployment: str
    namespace: str
    release: SoftwareRelease
    node_selector: Mapping[str, str]
    restic_image: str
    python_image: str
    keycloak: Database
    conda_store: Database
    parts: Sequence[str]  # Those that are backed up.
    has_bucket: bool  # Whether conda-store's files are outside the cluster.
    # The claim that holds a repository in a folder, and that folder.
    repository_claim: tuple[str, str] | None = None


@dataclass(frozen=True)
class Volume:
    """A volume as a Job's container mounts it."""

    name: str
    path: str
    claim: str | None = None  # Without one it is scratch space, which the pod's steps share.
    sub_path: str | None = None
    read_only: bool = False


@dataclass(frozen=True, kw_only=True)
class Step:
    """One container of a Job."""

    name: str
    image: str
    script: str  # A file in `scripts`.
    arguments: Sequence[str] = ()
    env: Mapping[str, Any] = field(default_factory=dict)  # Text, or a `valueFrom`.
    volumes: Sequence[Volume] = ()
    has_secrets: bool = False


WORK = Volume("work", "/work")


def database_step(name: str, database: Database, script: str, *arguments: str) -> Step:
    """Return a step that runs a script as a client of a database, with `WORK` mounted."""
    return Step(
        name=name,
        image=database.image,
        script=script,
        arguments=arguments,
        env=database.variables,
        volumes=[WORK],
    )


def secret_names(prefix: str) -> tuple[str, str]:
    """Return the names of a Job's Secret with variables, and of its Secret with files."""
    return f"{prefix}-variables", f"{prefix}-files"


def job_spec(
    site: JobSite, steps: Sequence[Step], secrets: str, beside: Mapping[str, str] | None = None
) -> Manifest:
    """Return a Job's spec.

    `beside` has the labels of the pod whose disk it mounts, which only one node can.
    """
    variables, given = secret_names(secrets)
    containers = [_container(each, variables) for each in steps]
    volumes = {it.name: _volume(it) for each in steps for it in each.volumes}
    if any(each.has_secrets for each in steps):
        # ssh refuses a key that others can read.
        volumes["given"] = {"name": "given", "secret": {"secretName": given, "defaultMode": 0o400}}
    pod: Manifest = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": {"runAsUser": 0},  # To read, and give back, every owner's files.
        "nodeSelector": dict(site.node_selector),
        "initContainers": containers[:-1],
        "containers": containers[-1:],
        "volumes": list(volumes.values()),
    }
    if beside:
        term = {"labelSelector": {"matchLabels": beside}, "topologyKey": "kubernetes.io/hostname"}
        pod["affinity"] = {
            "podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
        }
    staying = {"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}}
    return {"backoffLimit": 0, "template": {"metadata": staying, "spec": _filled(pod)}}


def _container(step: Step, variables: str) -> Manifest:
    script = files(__package__).joinpath(f"scripts/{step.script}").read_text(encoding="utf-8")
    runner = (
        ["python3", "-c", script] if step.script.endswith(".py") else ["sh", "-c", script, "sh"]
    )
    mounts = [
        _filled({"name": it.name, "mountPath": it.path, "subPath": it.sub_path})
        | ({"readOnly": True} if it.read_only else {})
        for it in step.volumes
    ]
    if step.has_secrets:
        mounts += [{"name": "given", "mountPath": path} for path in (GIVEN, "/root/.ssh")]
    container = {
        "name": step.name,
        "image": step.image,
        "command": [_literal(word) for word in (*runner, *step.arguments)],
        "envFrom": [{"secretRef": {"name": variables}}] if step.has_secrets else [],
        "env": [
            {"name": name, "value": _literal(it)}
            if isinstance(it, str)
            else {"name": name, "valueFrom": it}
            for name, it in step.env.items()
        ],
        "volumeMounts": mounts,
    }
    return _filled(container)


def _volume(volume: Volume) -> Manifest:
    if volume.claim:
        return {"name": volume.name, "persistentVolumeClaim": {"claimName": volume.claim}}
    return {"name": volume.name, "emptyDir": {}}


def _literal(text: str) -> str:
    """Escape a text for Kubernetes, which fills in `$(NAME)` and reads `$$` as one dollar sign."""
    return text.replace("$", "$$")


def _filled(fields: Manifest) -> Manifest:
    """Remove empty fields. The API server drops them, and a refresh would then differ."""
    return {key: value for key, value in fields.items() if value not in (None, [], {})}
