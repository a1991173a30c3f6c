"""The account's quotas and its caller's rights, of which moto knows nothing."""

from collections.abc import Mapping

from .records import Json

_USUAL_VCPUS = 1024.0


class Account:
    """A test changes it with `PUT /` on the host `account`, which is not in AWS."""

    def __init__(self) -> None:
        self._quotas: dict[str, float] = {}  # By code.
        self._denied: list[str] = []  # Actions, such as s3:CreateBucket.

    def change(self, request: Json) -> Json:
        self._quotas, self._denied = request.get("quotas", {}), request.get("denied", [])
        return {}

    def denies(self, action: str) -> bool:
        return action in self._denied

    def quota(self, request: Json) -> tuple[Json, int]:
        """Return the answer to GetServiceQuota, with its status."""
        if self.denies("servicequotas:GetServiceQuota"):
            return {"__type": "AccessDeniedException", "message": "Not authorized."}, 400
        return {"Quota": {"Value": self._quotas.get(request["QuotaCode"], _USUAL_VCPUS)}}, 200

    def simulation(self, form: Mapping[str, str]) -> str:
        """Return the answer to SimulatePrincipalPolicy for one action."""
        action = form["ActionNames.member.1"]
        decision = "implicitDeny" if self.denies(action) else "allowed"
        return (
            "<SimulatePrincipalPolicyResponse><SimulatePrincipalPolicyResult><EvaluationResults>"
            f"<member><EvalActionName>{action}</EvalActionName>"
            f"<EvalDecision>{decision}</EvalDecision></member>"
            "</EvaluationResults></SimulatePrincipalPolicyResult></SimulatePrincipalPolicyResponse>"
        )
