"""Nebari's workflow controller, which checks the volumes that a user's workflow mounts."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import (
    RBAC_GROUP,
    Component,
    Container,
    Exposure,
    Mount,
    Permission,
    Port,
    RealmAccess,
    Site,
    Trust,
    Workload,
    WorkloadArgs,
    config_map,
    secret,
    terraform_json,
)
from repot.components.kit.workload import AbsentWorkload
from repot.components.services.argo.accounts import ADMIN, DEVELOPER
from repot.model.keycloak import ADMIN_CLIENT, BASE_PATH

CONTROLLER_PORT = 8080

_NAME = "wf-admission-controller"
_APP = "nebari-workflow-controller"
_ROLES_FILE = "valid-argo-roles"
_ARGO_GROUP = "argoproj.io"
_READ = ("list", "get")  # The order in which OpenTofu sends them.


@dataclass(frozen=True, kw_only=True)
class KeycloakReader:
    """An account in the master realm that can look up users and their groups."""

    username: str
    password: pulumi.Input[str]


@dataclass(frozen=True, kw_only=True)
class WorkflowControllerArgs:
    """The arguments of `WorkflowController`."""

    site: Site
    realm: RealmAccess
    reader: KeycloakReader
    runs: bool = True  # If not, everything is there but the pods.


class WorkflowController(Component):
    """The server behind the admission webhooks."""

    def __init__(
        self, name: str, args: WorkflowControllerArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:WorkflowController", name, opts)
        self._site = site = args.site
        account = k8s.core.v1.ServiceAccount(
            name,
            metadata=site.metadata(f"{_NAME}-sa"),
            automount_service_account_token=True,
            opts=self.child(),
        ).metadata.name
        pods = Permission([""], ["pods"], _READ)
        workflows = Permission([_ARGO_GROUP], ["cronworkflows", "workflows"], _READ)
        rights = [
            self._allow(account, "pods", pods, "nebari-pod-viewer", "pod-viewer"),
            self._allow(account, "workflows", workflows, "nebari-workflow-viewer", "wf-viewer"),
        ]
        may_submit = terraform_json([ADMIN.name, DEVELOPER.name])
        roles = config_map(self, "roles", site, _ROLES_FILE, {_ROLES_FILE: may_submit})
        workload = WorkloadArgs(
            site=site,
            name=_APP,
            selector={"app": _APP},
            containers=[self._container(args)],
            volumes=[roles.volume(_ROLES_FILE), *args.realm.trust.volumes],
            services={"http": Exposure(name=_NAME, ports=[Port(_NAME, CONTROLLER_PORT)])},
            service_account=account,
            pod={"automountServiceAccountToken": True},
            spells_out_defaults=False,
        )
        kind = Workload if args.runs else AbsentWorkload
        services = kind(name, workload, self.child(depends_on=rights)).services
        self.service: pulumi.Output[str] = services["http"].metadata.name
        self.register_outputs({})

    def _allow(
        self,
        account: pulumi.Input[str],
        part: str,
        permission: Permission,
        role_name: str,
        binding_suffix: str,
    ) -> Any:
        role = k8s.rbac.v1.Role(
            self.part(part),
            metadata=self._site.metadata(role_name),
            rules=[permission.rule()],
            opts=self.child(),
        )
        return k8s.rbac.v1.RoleBinding(
            self.part(part),
            metadata=self._site.metadata(f"{_NAME}-{binding_suffix}"),
            role_ref={"apiGroup": RBAC_GROUP, "kind": "Role", "name": role.metadata.name},
            subjects=[{"kind": "ServiceAccount", **self._site.metadata(account)}],
            opts=self.child(),
        )

    def _container(self, args: WorkflowControllerArgs) -> Container:
        sign_in = {
            "username": args.reader.username,
            "password": args.reader.password,
            "client_id": ADMIN_CLIENT,
            "realm": "master",
        }
        stored = secret(self, "reader", args.site, "keycloak-read-only-user-credentials", sign_in)
        return Container(
            name="admission-controller",
            image=args.site.images["workflow-controller"],
            command=["bash", "-c"],
            args=["python -m nebari_workflow_controller"],
            env={
                "KEYCLOAK_USERNAME": {"secretKeyRef": {"name": stored.name, "key": "username"}},
                "KEYCLOAK_PASSWORD": {"secretKeyRef": {"name": stored.name, "key": "password"}},
                "KEYCLOAK_URL": args.realm.url(f"{BASE_PATH}/"),
                "NAMESPACE": args.site.namespace,
                **args.realm.trust.variable("REQUESTS_CA_BUNDLE"),
            },
            mounts=[Mount(_ROLES_FILE, "/etc/argo", read_only=True), *args.realm.trust.mounts],
            requests={"cpu": "20m", "memory": "128Mi"},
            probe={"tcpSocket": {"port": CONTROLLER_PORT}},
        )


@dataclass(frozen=True, kw_only=True)
class AdmissionWebhooksArgs:
    """The arguments of `AdmissionWebhooks`."""

    site: Site
    mutate_url: pulumi.Input[str]
    validate_url: pulumi.Input[str]
    trust: Trust = field(default_factory=Trust)


class AdmissionWebhooks(Component):
    """Has the API server ask the controller about each new workflow, and refuse it unanswered."""

    def __init__(
        self, name: str, args: AdmissionWebhooksArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:AdmissionWebhooks", name, opts)
        k8s.admissionregistration.v1.MutatingWebhookConfiguration(
            name,
            metadata={"name": args.site.cluster_wide(_NAME)},
            webhooks=[_webhook(args, "mutating", args.mutate_url, ["workflows", "cronworkflows"])],
            opts=self.child(),
        )
        k8s.admissionregistration.v1.ValidatingWebhookConfiguration(
            name,
            metadata={"name": args.site.cluster_wide(_NAME)},
            webhooks=[_webhook(args, "validating", args.validate_url, ["workflows"])],
            opts=self.child(),
        )
        self.register_outputs({})


def _webhook(
    args: AdmissionWebhooksArgs, kind: str, url: pulumi.Input[str], resources: Sequence[str]
) -> dict[str, Any]:
    created = {
        "apiGroups": [_ARGO_GROUP],
        "apiVersions": ["v1alpha1"],
        "operations": ["CREATE"],
        "resources": list(resources),
    }
    bundle = args.trust.bundle
    authority = (
        {"caBundle": bundle.pem.apply(lambda pem: base64.b64encode(pem.encode()).decode())}
        if bundle
        else {}
    )
    # Without a selector, it would judge the workflows of every other deployment too.
    own = {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": args.site.namespace}}
    }
    return {
        **(own if args.site.hardened else {}),
        "name": f"wf-{kind}-admission-controller.{args.site.namespace}.svc",
        "admissionReviewVersions": ["v1", "v1beta1"],
        "clientConfig": {"url": url, **authority},
        "rules": [created],
        "sideEffects": "None",
    }
