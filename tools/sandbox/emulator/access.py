"""A cluster's access entries, and the policies associated with them."""

import time
import uuid

from .records import Json, NotFound, Refusal, Table, created, given

MODES = ("CONFIG_MAP", "API_AND_CONFIG_MAP", "API")


class WrongMode(Refusal):
    code = "InvalidRequestException"


class Access:
    def __init__(self, cluster: Json) -> None:
        self._cluster = cluster
        self.entries = Table[Json]("access entry")
        self._policies = Table[Table[Json]]("access entry")

    def check_mode_change(self, new: str) -> None:
        """EKS moves only towards the API, a step at a time."""
        old = self._cluster["accessConfig"]["authenticationMode"]
        if MODES.index(new) != MODES.index(old) + 1:
            raise Refusal(f"Unsupported authentication mode update from {old} to {new}")

    def answer(self, method: str, path: list[str], request: Json) -> Json:
        if self._cluster["accessConfig"]["authenticationMode"] == "CONFIG_MAP":
            raise WrongMode(
                "The cluster's authentication mode must be set to one of "
                "[API, API_AND_CONFIG_MAP] to perform this operation."
            )
        match method, path:
            case "GET", []:
                return {"accessEntries": sorted(self.entries)}
            case "POST", []:
                return {"accessEntry": self._create(request)}
            case "GET", [principal]:
                return {"accessEntry": self.entries[principal]}
            case "POST", [principal]:
                self.entries[principal] |= given(request)
                return {"accessEntry": self.entries[principal]}
            case "DELETE", [principal]:
                self.entries.remove(principal)
                self._policies.remove(principal)
                return {}
            case _, [principal, "access-policies", *rest]:
                subject = {"clusterName": self._cluster["name"], "principalArn": principal}
                return subject | _answer_policies(self._policies[principal], method, rest, request)
        raise NotFound(f"Not emulated: {method} access-entries {path}")

    def _create(self, request: Json) -> Json:
        principal = request["principalArn"]
        self.entries.check_free(principal)
        arn = self._cluster["arn"].replace(":cluster/", ":access-entry/")
        defaults = {
            "accessEntryArn": f"{arn}/{uuid.uuid4()}",
            "clusterName": self._cluster["name"],
            "type": "STANDARD",
            "username": principal,
            "kubernetesGroups": [],
        }
        self.entries[principal] = created(defaults, request)
        self._policies[principal] = Table("access policy")
        return self.entries[principal]


def _answer_policies(policies: Table[Json], method: str, path: list[str], request: Json) -> Json:
    match method, path:
        case "GET", []:
            return {"associatedAccessPolicies": list(policies.values())}
        case "POST", []:
            policy = {"associatedAt": time.time(), "modifiedAt": time.time(), **request}
            policies[request["policyArn"]] = policy
            return {"associatedAccessPolicy": policy}
        case "DELETE", [arn]:
            policies.remove(arn)
            return {}
    raise NotFound(f"Not emulated: {method} access-policies {path}")
