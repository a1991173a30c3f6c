"""Argo Workflows, and Nebari's workflow controller."""

import pulumi

from repot.components.kit import RealmAccess
from repot.components.services.argo import Argo, ArgoArgs, KeycloakReader
from repot.components.services.argo.accounts import ROLES
from repot.model.keycloak import READER
from repot.stacks.context import Context


def declare(
    context: Context,
    opts: pulumi.ResourceOptions,
    access: RealmAccess,
    reader_password: pulumi.Input[str],
) -> Argo:
    reader = KeycloakReader(username=READER, password=reader_password)
    runs = context.runs_workflow_controller
    args = ArgoArgs(
        site=context.site,
        realm=access,
        controller_reader=reader if context.has_workflow_controller else None,
        controller_runs=runs,
        copied=_in_users_servers(context.site.namespace) if runs else {},
        overrides=context.config.argo_workflows.overrides,
    )
    return Argo("argo", args, opts)


def _in_users_servers(namespace: str) -> dict[str, list[str]]:
    tokens = [f"{role.name}.service-account-token" for role in ROLES]
    return {
        "Secret": [*tokens, "argo-workflows-conda-store-token"],
        "ConfigMap": [
            *("dask-etc", "etc-ipython", "etc-jupyter", "etc-skel", "git-clone-update"),
            *("jupyterlab-page-config", "jupyterlab-settings"),
        ],
        "claim": [f"{owner}-{namespace}-share" for owner in ("conda-store", "jupyterhub")],
    }
