"""The checks that make `pulumi up` safe where the driver and its guard are not there.

Each fails the preview that comes before an update. Pulumi has saved nothing by then, not even what
its refresh found.
"""

import copy
import os
from collections.abc import Sequence

import pulumi

from repot.config.lock import CLUSTER_TARGET, Lock, Record, require_same_target
from repot.errors import RefusedError, RepotError
from repot.model.data import DATA_KINDS
from repot.model.outputs import DATA_LOSS_VARIABLE
from repot.model.properties import label_of
from repot.model.stages import STAGES, stack_name
from repot.stacks.upstream import is_deployed

# A record of 0.5.0 lists no protected resources, but every stack had those of these kinds.
_ALWAYS_THERE = ("cluster", "file system", "namespace", "volume", "volume claim")
_NOT_IN_FIRST_RELEASE = "PersistentVolumeClaim/monitoring-grafana"
_SECONDS = 30


def checked_target(context: str | None, records: Sequence[Record]) -> dict[str, str]:
    """Return the cluster that the operator's kubeconfig leads to, unless it is the wrong one."""
    from kubernetes import client, config  # It is slow to load, and the driver has checked.

    try:
        config.load_config(**({"context": context} if context else {}))
        system = client.CoreV1Api().read_namespace("kube-system", _request_timeout=_SECONDS)
    except Exception as error:  # The client raises its libraries' own errors.
        cause = str(getattr(error, "reason", error)).partition("\n")[0]
        raise RepotError(f"The cluster cannot be identified: {cause}") from None
    now = {CLUSTER_TARGET: system.metadata.uid}
    for record in records:
        require_same_target(record.lock.target if record.lock else record.target or {}, now)
    return now


async def require_first_deployment(prefix: str, lock: Lock | None) -> None:
    """Refuse to start new stacks for a config that is deployed already under other names."""
    if lock and lock.prefix != prefix and await is_deployed(stack_name(lock.prefix, STAGES[0])):
        raise RefusedError(
            f"This config is deployed already, in the stacks {lock.prefix}.<stage>. Use those. "
            "A second deployment needs a config file of its own."
        )


class ProtectedResources:
    """Notes each protected resource of a stack, and can refuse to make one a second time."""

    def __init__(self, last: Record | None, refuses: bool) -> None:
        self.labels: set[str] = set()
        self._last, self._hook = last, None
        if last and refuses:
            options = pulumi.ResourceHookOptions(on_dry_run=True)
            self._hook = pulumi.ResourceHook("keep-data", self._refuse, options)

    def note(
        self, declared: pulumi.ResourceTransformationArgs
    ) -> pulumi.ResourceTransformationResult | None:
        """Note a resource. As a transformation, it must come after those that protect."""
        if not (declared.opts.protect and isinstance(declared.resource, pulumi.CustomResource)):
            return None
        label = label_of(declared.type_, declared.name)
        self.labels.add(label)
        allowed = os.environ.get(DATA_LOSS_VARIABLE, "").replace(",", " ").split()
        if not (self._hook and self._existed(declared.type_, label)) or declared.name in allowed:
            return None
        opts = copy.copy(declared.opts)
        opts.hooks = pulumi.ResourceHookBinding.merge(
            opts.hooks, pulumi.ResourceHookBinding(before_create=[self._hook])
        )
        return pulumi.ResourceTransformationResult(declared.props, opts)

    def _existed(self, type_: str, label: str) -> bool:
        assert self._last
        if self._last.protected is None:
            return DATA_KINDS.get(type_) in _ALWAYS_THERE and label != _NOT_IN_FIRST_RELEASE
        return label in self._last.protected

    def _refuse(self, created: pulumi.ResourceHookArgs) -> None:
        raise RefusedError(
            f"{label_of(created.type, created.name)} held data, and would be made again, empty. "
            "If it was deleted by hand, run `repot recover`. If you mean to lose it, set "
            f"{DATA_LOSS_VARIABLE}={created.name}."
        )
