"""The Jobs that make and remove the home directory of the check `notebook`.

A container that deletes files mounts only that one folder, and acts only if it has the marker.
"""

from repot.deployment.data_jobs import general_nodes, jobs_of
from repot.deployment.deployment import Deployment
from repot.model.images import mirrored
from repot.model.jobs.pods import Manifest
from repot.model.notebook_check import USER

_JOB = "repot-check-home"
# Each script takes the folder as its argument.
_MARKER = ".made-by-repot-check"
_UNLESS_SOMEONE_ELSES = f"""set -eu
cd "$1"
files=$(ls -A)
if [ -n "$files" ] && [ ! -f {_MARKER} ]; then
  echo "The folder home/{USER} has files that this check did not make. Move it away."
  exit 1
fi
"""
RESERVE = f"{_UNLESS_SOMEONE_ELSES}touch {_MARKER}\n"
# The marker goes last, so that a later run can finish what this one does not.
EMPTY = f"""{_UNLESS_SOMEONE_ELSES}
find . -mindepth 1 -maxdepth 1 ! -name {_MARKER} -exec rm -rf {{}} +
rm -f {_MARKER}
"""
_REMOVE_IF_EMPTY = 'rmdir "$1"'


def reserve(deployment: Deployment) -> None:
    """Make the folder and mark it as the check's. Raise if it holds someone's files."""
    _run(deployment, _container(deployment, "reserve", RESERVE, f"home/{USER}"))


def remove(deployment: Deployment) -> None:
    _run(
        deployment,
        _container(deployment, "empty", EMPTY, f"home/{USER}"),
        _container(deployment, "remove", _REMOVE_IF_EMPTY, "home"),
    )


def _container(deployment: Deployment, name: str, script: str, mounted: str) -> Manifest:
    image = deployment.software.images["busybox"]
    return {
        "name": name,
        "image": mirrored(image, deployment.config.registry_mirror),
        "command": ["sh", "-c", script.replace("$", "$$"), "sh", f"/mnt/home/{USER}"],
        "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}},
        # The folder belongs to root, and the files in it to the user.
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"add": ["DAC_OVERRIDE", "FOWNER"], "drop": ["ALL"]},
            "runAsUser": 0,
        },
        "volumeMounts": [{"name": "home", "mountPath": f"/mnt/{mounted}", "subPath": mounted}],
    }


def _run(deployment: Deployment, *containers: Manifest) -> None:
    claim = {"claimName": deployment.output("storage", "home_claim")}
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "nodeSelector": general_nodes(deployment),
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
        "initContainers": list(containers[:-1]),
        "containers": list(containers[-1:]),
        "volumes": [{"name": "home", "persistentVolumeClaim": claim}],
    }
    jobs_of(deployment).run(_JOB, {"backoffLimit": 0, "template": {"spec": pod}})
