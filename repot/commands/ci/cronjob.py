"""A Kubernetes CronJob that runs `repot reconcile`, and the Dockerfile of its image."""

import shlex
from typing import Any

from repot.clouds.ci_access import WRITE_KUBECONFIG
from repot.commands.ci.subject import Generated, Subject, as_yaml
from repot.errors import RepotError

NAMESPACE = "repot"
_EVERY_HALF_HOUR = "*/30 * * * *"
_LONGEST_NAME = 52
_USER = 1000
# The token stays out of the address, and so out of Git's errors.
_HELPER = '!f() { echo username=token; echo "password=$GIT_TOKEN"; }; f'


def generate(subject: Subject) -> Generated:
    name = subject.name[:_LONGEST_NAME].rstrip("-")
    if subject.image is None:
        raise RepotError("Name the image that you will build from the Dockerfile, with --image.")
    installation = " \\\n && ".join(subject.installation)
    dockerfile = (
        f"FROM python:3.12-slim\nRUN {installation}\n"
        f"RUN useradd --uid {_USER} --create-home repot\nUSER {_USER}\nWORKDIR /home/repot\n"
    )
    objects = [*_account(name), _cron_job(subject, name)]
    files = {
        f"{subject.folder}/Dockerfile": dockerfile,
        f"{subject.folder}/cronjob.yaml": as_yaml("Reconciles on a schedule.", *objects),
    }
    access = subject.access
    variables = ", ".join(
        ["GIT_TOKEN (for a private repository)", *subject.secrets, *access.secrets]
    )
    identity = f"Bind the service account {name} to an identity in your cloud."
    steps = [
        f"Build and push {subject.image} from {subject.folder}/Dockerfile.",
        f"In the namespace {NAMESPACE}, make the Secret {name} with: {variables}.",
        *([identity] if access.audience else []),
        *access.advice,
        f"Apply {subject.folder}/cronjob.yaml. Each run writes the ConfigMap {name}-status.",
        f"To approve a plan, put its ID under `approve` in the ConfigMap {name}-approval.",
    ]
    return Generated(files, steps)


def _account(name: str) -> list[dict[str, Any]]:
    metadata, group = {"name": name, "namespace": NAMESPACE}, "rbac.authorization.k8s.io"
    rules = [
        {"verbs": ["create"]},
        {"verbs": ["list", "update"], "resourceNames": [f"{name}-status", f"{name}-outputs"]},
    ]
    common = {"apiGroups": [""], "resources": ["configmaps", "secrets"]}
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
        {
            "apiVersion": f"{group}/v1",
            "kind": "Role",
            "metadata": metadata,
            "rules": [common | each for each in rules],
        },
        {
            "apiVersion": f"{group}/v1",
            "kind": "RoleBinding",
            "metadata": metadata,
            "roleRef": {"apiGroup": group, "kind": "Role", "name": name},
            "subjects": [{"kind": "ServiceAccount", **metadata}],
        },
    ]


def _cron_job(subject: Subject, name: str) -> dict[str, Any]:
    approval = {"name": f"{name}-approval", "key": "approve", "optional": True}
    container = {
        "name": "reconcile",
        "image": subject.image,
        "command": ["sh", "-ec", _script(subject, name)],
        "envFrom": [{"secretRef": {"name": name}}],
        "env": [{"name": "REPOT_APPROVE", "valueFrom": {"configMapKeyRef": approval}}],
        "resources": {"requests": {"cpu": "500m", "memory": "2Gi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    pod = {
        "serviceAccountName": name,
        "restartPolicy": "Never",
        # Pulumi finishes what it has begun, and saves its state.
        "terminationGracePeriodSeconds": 900,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
    }
    staying = {"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}}
    job = {"backoffLimit": 0, "template": {"metadata": staying, "spec": pod}}
    return {
        "apiVersion": "batch/v1",
        "kind": "CronJob",
        "metadata": {"name": name, "namespace": NAMESPACE},
        "spec": {
            "schedule": subject.schedule or _EVERY_HALF_HOUR,
            "concurrencyPolicy": "Forbid",
            "jobTemplate": {"spec": job},
        },
    }


def _script(subject: Subject, name: str) -> str:
    clone = ["git", "-c", f"credential.helper={_HELPER}", "clone", "--depth=1"]
    clone += [f"--branch={subject.config.ci_cd.branch}"]
    clone += [f"https://{subject.host}/{subject.repository}.git", "checkout"]
    reconcile = subject.command(
        "reconcile", "--mode=approve", "--publish-here", f"--status-to={NAMESPACE}/{name}-status"
    )
    sign_in = [WRITE_KUBECONFIG] if "KUBECONFIG_TEXT" in subject.access.secrets else []
    return "\n".join([*sign_in, shlex.join(clone), "cd checkout", f"exec {reconcile}\n"])
