"""`repot-aks-login CLUSTER_ID`, which a kubeconfig runs to get credentials for each session."""

import base64
import json
import re
import sys
import time
from collections.abc import Sequence

from ruamel.yaml import YAML

from repot.errors import RepotError
from repot.model.clouds.azure import LOGIN_COMMAND
from repot.model.kubeconfig import EXEC_VERSION

_CLUSTER_ID = (
    r"(?i)/subscriptions/[\w-]+/resourceGroups/[\w.()-]+"
    r"/providers/Microsoft\.ContainerService/managedClusters/[\w-]+"
)
_AKS_SCOPE = "6dae42f8-4368-4678-94ff-3960e28e3630/.default"  # The same in every tenant.
_TOKEN_SECONDS = 240  # The chain renews a token that has five minutes left.


def main(arguments: Sequence[str] | None = None) -> int:
    given = sys.argv[1:] if arguments is None else arguments
    try:
        if len(given) != 1 or not re.fullmatch(_CLUSTER_ID, given[0]):
            raise RepotError(f"Usage: {LOGIN_COMMAND} ID, with the whole ID of an AKS cluster.")
        status = _credentials(given[0])
    except RepotError as error:
        sys.stderr.write(f"{error}\n")
        return 1
    kind = {"apiVersion": EXEC_VERSION, "kind": "ExecCredential"}
    sys.stdout.write(json.dumps({**kind, "status": status}) + "\n")
    return 0


def _credentials(cluster_id: str) -> dict[str, str]:
    try:
        from repot.clouds.azure.calls import call, token
    except ModuleNotFoundError:
        raise RepotError("Install repot with its extra [azure].") from None
    issued = call("POST", f"{cluster_id}/listClusterUserCredential") or {}
    kubeconfig = YAML(typ="safe").load(base64.b64decode(issued["kubeconfigs"][0]["value"]))
    user = kubeconfig["users"][0]["user"]
    if "client-key-data" in user:  # The cluster has no Entra integration, as Nebari makes it.
        return {
            "clientCertificateData": base64.b64decode(user["client-certificate-data"]).decode(),
            "clientKeyData": base64.b64decode(user["client-key-data"]).decode(),
        }
    until = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + _TOKEN_SECONDS))
    return {"token": token(_AKS_SCOPE), "expirationTimestamp": until}
