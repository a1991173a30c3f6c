"""Keeps the pull secret `extcrcreds` signed in to a private Amazon ECR registry."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import (
    RBAC_GROUP,
    Component,
    Image,
    Permission,
    Site,
    packaged_text,
    secret,
)
from repot.components.kit.workload import requests, restricted
from repot.model.upgrades import HUB

_NAME = "extcr-cred-updater"
_NEBARIS_IMAGE = "xynova/aws-kubectl"  # Its script needs version 1 of the AWS CLI.
_NOBODY = 65534
_CONFINED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
# Each variable, and its key in the Secret.
_VARIABLES = {
    "AWS_ACCESS_KEY_ID": "access-key-id",
    "AWS_SECRET_ACCESS_KEY": "secret-access-key",
    "AWS_ACCOUNT": "extcr-account",
    "AWS_REGION": "extcr-region",
}
_PERMISSIONS = (
    Permission([""], ["secrets"], ["get", "create", "delete"]),
    Permission([""], ["serviceaccounts"], ["get", "patch"]),
)


@dataclass(frozen=True, kw_only=True)
class PrivateRegistry:
    """A private Amazon ECR registry from which pods pull images."""

    access_key_id: pulumi.Input[str]
    """The ID of a key that may pull from it."""

    secret_access_key: pulumi.Input[str]
    """The secret of that key."""

    account: pulumi.Input[str]
    """The ID of the registry's account."""

    region: pulumi.Input[str]
    """The registry's region."""

    scripts: Mapping[str, str] | None = None
    """The scripts that an imported deployment runs, as Job.sh and CronJob.sh. Nebari's schedule
    comes with them. Release 2027.1 runs its own."""


@dataclass(frozen=True, kw_only=True)
class RegistryLoginArgs(PrivateRegistry):
    """The arguments of `RegistryLogin`."""

    site: Site


class RegistryLogin(Component):
    """A Job signs in at once, and a CronJob every eight hours."""

    def __init__(
        self, name: str, args: RegistryLoginArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:addons:RegistryLogin", name, opts)
        site = args.site
        is_current = site.release.is_current(HUB)
        scripts = None if is_current else args.scripts
        given = (args.access_key_id, args.secret_access_key, args.account, args.region)
        texts = dict(zip(_VARIABLES.values(), given, strict=True))
        keys = secret(self, "keys", site, "customer-extcr-key", texts)
        account = self._declare_account(name, site)
        own = packaged_text(__package__, "pod/registry-login.sh")
        image = site.images.named(_NEBARIS_IMAGE) if scripts else site.images["registry-login"]

        def job(kind: str) -> dict[str, Any]:
            script = (scripts or {}).get(f"{kind}.sh", own)
            pod = _pod(image, script, keys.name, account)
            if site.hardened:
                pod["securityContext"] = {"seccompProfile": {"type": "RuntimeDefault"}}
                pod["containers"][0] |= {"securityContext": _CONFINED, **requests("10m", "128Mi")}
            if is_current:
                (container,) = pod["containers"]
                container["securityContext"] = restricted(_NOBODY)
                container["env"].append({"name": "HOME", "value": "/tmp"})  # For both caches.
            return {"backoffLimit": 4, "template": {"spec": pod}}

        first = job("Job")
        if not scripts:  # Other keys then make another Job, which signs in with them.
            first["template"]["metadata"] = {"annotations": {"checksum/secret": keys.checksum}}
        k8s.batch.v1.Job(name, metadata=site.metadata(_NAME), spec=first, opts=self.child())
        k8s.batch.v1.CronJob(
            name,
            metadata=site.metadata(_NAME),
            spec={
                "schedule": "* */8 * * *" if scripts else "0 */8 * * *",
                "jobTemplate": {"spec": job("CronJob")},
                "failedJobsHistoryLimit": 1,
                "successfulJobsHistoryLimit": 1,
            },
            opts=self.child(),
        )
        self.register_outputs({})

    def _declare_account(self, name: str, site: Site) -> pulumi.Output[str]:
        """Declare the service account. Whatever uses the returned name starts with its rights."""
        metadata = site.metadata(_NAME)
        account = k8s.core.v1.ServiceAccount(name, metadata=metadata, opts=self.child())
        rules = [each.rule() for each in _PERMISSIONS]
        role = k8s.rbac.v1.Role(name, metadata=metadata, rules=rules, opts=self.child())
        binding = k8s.rbac.v1.RoleBinding(
            name,
            metadata=metadata,
            role_ref={"apiGroup": RBAC_GROUP, "kind": "Role", "name": role.metadata.name},
            subjects=[{"kind": "ServiceAccount", "name": account.metadata.name}],
            opts=self.child(),
        )
        bound: pulumi.Output[str] = binding.metadata.name
        return bound


def _pod(
    image: Image, script: str, keys: pulumi.Input[str], account: pulumi.Input[str]
) -> dict[str, Any]:
    container = {
        "name": "kubectl",
        "image": str(image),
        "command": ["/bin/sh", "-c", script],
        "env": [
            {"name": variable, "valueFrom": {"secretKeyRef": {"name": keys, "key": key}}}
            for variable, key in _VARIABLES.items()
        ],
    }
    return {
        "containers": [container],
        "restartPolicy": "Never",
        "serviceAccountName": account,
        "terminationGracePeriodSeconds": 0,
    }
