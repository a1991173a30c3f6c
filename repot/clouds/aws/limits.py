"""What AWS refuses for its length or form, by the models of its APIs that botocore has."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from repot.config.problems import nearest
from repot.model.limits import Limit, count_limit, text_limits
from repot.model.properties import Properties

# The call that creates each type, and its name for the resource's `name`.
_CALLS = {
    "aws:ec2/launchTemplate:LaunchTemplate": ("ec2", "CreateLaunchTemplate", "LaunchTemplateName"),
    "aws:ecr/repository:Repository": ("ecr", "CreateRepository", "repositoryName"),
    "aws:efs/fileSystem:FileSystem": ("efs", "CreateFileSystem", ""),
    "aws:eks/cluster:Cluster": ("eks", "CreateCluster", "name"),
    "aws:eks/nodeGroup:NodeGroup": ("eks", "CreateNodegroup", ""),
    "aws:iam/policy:Policy": ("iam", "CreatePolicy", "PolicyName"),
    "aws:iam/role:Role": ("iam", "CreateRole", "RoleName"),
    "aws:resourcegroups/group:Group": ("resource-groups", "CreateGroup", "Name"),
}
# The models are written for Java, whose classes of characters Python lacks.
_CLASSES = {r"\p{L}": r"\w", r"\p{N}": r"\d", r"\p{Z}": " "}


def limits_of(type_: str, inputs: Properties) -> Iterator[Limit]:
    """Yield the limits on one resource."""
    for key in inputs["tags"] if isinstance(inputs.get("tags"), dict) else ():
        yield from text_limits("tag's key", key, None, "(?is)(?!aws:).*", "free of the prefix aws:")
    if type_ not in _CALLS:
        return
    service, operation, name = _CALLS[type_]
    request = {name if key == "name" else key: value for key, value in inputs.items()}
    yield from _of_shape(_model(service).operation_model(operation).input_shape, request, "", name)
    if "nodeGroupName" in inputs:  # The model lacks this rule, which is that of a cluster's name.
        shape = _model("eks").shape_for("ClusterName")
        yield from _of_shape(shape, inputs["nodeGroupName"], "name")
        yield from map(_known_instance, inputs.get("instanceTypes") or ())


@cache
def _model(service: str) -> Any:
    import botocore.session  # The registry loads this module, also where AWS is not installed.

    return botocore.session.get_session().get_service_model(service)


def _known_instance(name: str) -> Limit:
    known = _model("ec2").shape_for("InstanceType").enum
    meant = None if name in known else nearest(name, known)
    rule = "be one that EC2 has" + (f", such as {meant}" if meant else "")
    return Limit("instance type", name, rule, lambda it: it in known, is_certain=False)


def _of_shape(shape: Any, value: Any, field: str, own_name: str = "") -> Iterator[Limit]:
    most = shape.metadata.get("max")
    if shape.type_name == "string":
        yield from text_limits(field, value, most, _pattern(shape.metadata.get("pattern")))
    elif shape.type_name == "structure" and isinstance(value, dict):
        given = {key.lower(): item for key, item in value.items()}
        for key, member in shape.members.items():
            if key.lower() in given:
                inner = f"{_whose(field)}{'name' if key == own_name else key.lower()}"
                yield from _of_shape(member, given[key.lower()], inner)
    elif shape.type_name == "map" and isinstance(value, dict):
        yield count_limit(field, value, most or len(value))
        for key, item in value.items():
            yield from _of_shape(shape.key, key, f"{_whose(field)}key")
            yield from _of_shape(shape.value, item, f"{_whose(field)}value")
    elif shape.type_name == "list" and isinstance(value, dict | list):
        # Pulumi has a list of at most one item as that item, and tags as a mapping.
        value = [value] if most == 1 and isinstance(value, dict) else value
        yield count_limit(field, value, most or len(value))
        if isinstance(value, dict):
            value = [{"key": key, "value": item} for key, item in value.items()]
        for item in value:
            yield from _of_shape(shape.member, item, field)


def _whose(field: str) -> str:
    """Return "tag's " for "tags", and nothing for the request itself."""
    return field and f"{field.removesuffix('s')}'s "


def _pattern(java: str | None) -> str | None:
    if java is None:
        return None
    for theirs, ours in _CLASSES.items():
        java = java.replace(theirs, ours)
    return None if re.search(r"\\p\{", java) else java
