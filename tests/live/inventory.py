"""What a declaration would leave of users' data, by physical identity.

It knows nothing of the guard, of `protect` or of the product's own list of kinds.
"""

import json
import subprocess
import tempfile
from functools import cache

from ruamel.yaml import YAML

from repot.model.properties import UNKNOWN
from tools.sandbox import control_plane
from tools.sandbox.repositories import archive

# By the last word of a type: the inputs that tell one from another. A secret has only its URN.
_NAMED_BY = {
    "Client": ("realmId", "clientId"),
    "Cluster": ("name",),
    "FileSystem": ("creationToken",),
    "Group": ("realmId", "name"),
    "IdentityProvider": ("realm", "alias"),
    "PrivateKey": (),
    "RandomPassword": (),
    "Realm": ("realm",),
    "Repository": ("name",),
    "Role": ("realmId", "clientId", "name"),
    "User": ("realmId", "username"),
}
_OBJECTS = ("CustomResourceDefinition", "Namespace", "PersistentVolume", "PersistentVolumeClaim")
_NO_DATA = ("aws:iam/", "aws:resourcegroups/", "kubernetes:rbac.")  # They share those words.


def inventory(declared):
    """Each thing's identity, with the resource that it comes from."""
    found = {}
    for each in declared:
        kind, inputs = each.type.rpartition(":")[2], each.plain
        if not each.custom or each.type.startswith(_NO_DATA):
            continue
        if kind in _OBJECTS:
            found[kind, inputs["metadata"].get("namespace"), inputs["metadata"]["name"]] = each
        elif kind in _NAMED_BY:
            found[kind, *([inputs.get(key) for key in _NAMED_BY[kind]] or [each.urn])] = each
        elif kind == "Release":
            chart, values = inputs["chart"].rpartition("/")[2], json.dumps(inputs.get("values", {}))
            for name in _claims(chart, inputs["version"], inputs["name"], values):
                found["PersistentVolumeClaim", inputs["namespace"], name] = each
    return found


@cache
def _claims(chart, version, release, values):
    with tempfile.NamedTemporaryFile(suffix=".tgz") as file:
        file.write(archive(chart, version))
        file.flush()
        helm = [control_plane.programs() / "helm", "template", release, file.name, "--values=-"]
        text = subprocess.check_output(helm, input=values.replace(UNKNOWN, "x"), text=True)
    names = []
    for item in filter(None, YAML(typ="safe").load_all(text)):
        name, spec = item["metadata"]["name"], item.get("spec") or {}
        if item["kind"] == "PersistentVolumeClaim":
            names.append(name)
        for template in spec.get("volumeClaimTemplates") or ():
            prefix = f"{template['metadata']['name']}-{name}"
            names += [f"{prefix}-{number}" for number in range(spec["replicas"])]
    return names
