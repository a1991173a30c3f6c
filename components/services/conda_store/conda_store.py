"""conda-store's server and sign-in, and the settings that it shares with the worker."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pulumi

from repot.components.kit import (
    Component,
    Container,
    Exposure,
    Mount,
    OidcClient,
    OidcClientArgs,
    OutsideBucket,
    Port,
    RealmAccess,
    Route,
    RouteArgs,
    Rule,
    Site,
    Texts,
    Trust,
    Workload,
    WorkloadArgs,
    config_map,
    generate,
    merge_values,
    secret,
    terraform_json_output,
)
from repot.components.services.conda_store.program import (
    CONFIG_MOUNT,
    SETTINGS_MOUNT,
    STORE_PATH,
    Program,
    command_line,
    packaged_code,
)
from repot.components.services.conda_store.stores import Stores, StoresArgs
from repot.components.services.conda_store.worker import (
    Environments,
    Worker,
    WorkerArgs,
    WorkerSize,
)
from repot.model.keycloak import BASE_PATH, REALM

_SERVER = "nebari-conda-store-server"
_PORT = 5000
_PATH = "/conda-store"
# Each holder of a token, and the role that it has in every namespace.
_TOKEN_ROLES = {
    "argo-workflows-jupyter-scheduler": "viewer",
    "conda-store-service-account": "admin",
    "dask-gateway": "viewer",
    "jhub-apps": "viewer",
}
_GROUP_ROLES = {
    "superadmin": ["conda_store_superadmin"],
    "admin": ["conda_store_admin"],
    "developer": ["conda_store_developer"],
    "analyst": ["conda_store_developer"],
}


@dataclass(frozen=True, kw_only=True)
class CondaStoreArgs:
    site: Site
    realm: RealmAccess
    size: str  # Of the environments' disk, and of MinIO's.
    disk_size: str | None = None  # Of the environments' disk alone, if that is another.
    shared_class: pulumi.Input[str] | None = None  # For the environments, in place of NFS.
    bucket: OutsideBucket | None = None  # In place of MinIO.
    default_namespace: str  # Where `environments` are built. Every user can view it.
    environments: Environments = field(default_factory=dict)
    worker: WorkerSize = field(default_factory=WorkerSize)
    # Traitlets settings by class, and then Python, applied over the platform's own.
    extra_settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    extra_config: pulumi.Input[str] = ""
    # conda_store_config.py, and whatever it imports.
    code: Texts = field(default_factory=packaged_code)


class CondaStore(Component):
    """Serves under /conda-store."""

    def __init__(
        self, name: str, args: CondaStoreArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:conda-store:CondaStore", name, opts)
        site = args.site
        self.tokens = {holder: self._token(holder) for holder in _TOKEN_ROLES}
        settings = {"config.json": terraform_json_output(self._settings(name, args))}
        program = Program(
            code=config_map(self, "code", site, "conda-store-config", args.code),
            settings=secret(self, "settings", site, "conda-store-secret", settings),
        )
        worker = WorkerArgs(
            site=site,
            program=program,
            environments=args.environments,
            disk_size=args.disk_size or args.size,
            size=args.worker,
            shared_class=args.shared_class,
        )
        self.claim_name = Worker(name, worker, self.child()).claim_name
        pods = _server(site, program, args.realm.trust)
        server = Workload(self.part("server"), pods, self.child())
        service = server.service_name("api")
        rule = Rule(service=service, port=_PORT, paths=f"PathPrefix(`{_PATH}`)")
        route = RouteArgs(site=site, name="conda-store-server", host=args.realm.host, rules=[rule])
        Route(name, route, self.child())
        # Host and port, from within the namespace and from anywhere in the cluster.
        self.local_endpoint = pulumi.Output.concat(service, f":{_PORT}")
        self.endpoint = pulumi.Output.concat(service, f".{site.namespace}.svc:{_PORT}")
        self.register_outputs({"claim_name": self.claim_name, "endpoint": self.endpoint})

    def _token(self, holder: str) -> pulumi.Output[str]:
        drawn = generate(self, f"token-{holder}", f"the conda-store token of {holder}")
        return drawn.apply(lambda text: base64.b64encode(text.encode()).decode())

    def _settings(self, name: str, args: CondaStoreArgs) -> dict[str, Any]:
        site, host = args.site, args.realm.host
        stores_args = StoresArgs(
            site=site, host=host, object_storage_size=args.size, bucket=args.bucket
        )
        client = OidcClientArgs(
            realm=args.realm,
            client_id="conda_store",
            redirect_paths=[f"{_PATH}/oauth_callback"],
            group_roles=_GROUP_ROLES,
            service_account_roles=["view-realm", "view-users", "view-clients"],
        )
        keycloak = f"http://{site.release.keycloak_service}.{site.namespace}.svc{BASE_PATH}"
        stores = Stores(name, stores_args, self.child())
        extra = {key: dict(each) for key, each in args.extra_settings.items()}
        strict = {"GenericOAuthAuthentication": {"tls_verify": True}}
        trust = strict if args.realm.trust.verifies else {}
        return {
            **stores.settings,
            "external-url": host,
            "default-namespace": args.default_namespace,
            "openid-config": OidcClient(self.part("client"), client, self.child()).settings(),
            "token_url_internal": f"{keycloak}/realms/{REALM}/protocol/openid-connect/token",
            "realm_api_url_internal": f"{keycloak}/admin/realms/{REALM}",
            "service-tokens": pulumi.Output.all(**self.tokens).apply(_rights_by_token),
            "service-tokens-mapping": self.tokens,
            "extra-settings": merge_values(stores.traits, trust, extra),
            "extra-config": args.extra_config,
        }


def _rights_by_token(tokens: Mapping[str, str]) -> dict[str, Any]:
    return {
        tokens[holder]: {"primary_namespace": "", "role_bindings": {"*/*": [role]}}
        for holder, role in _TOKEN_ROLES.items()
    }


def _server(site: Site, program: Program, trust: Trust) -> WorkloadArgs:
    scratch = Mount("home-volume", STORE_PATH)
    container = Container(
        name="conda-store-server",
        image=site.images["conda-store"],
        args=command_line("conda-store-server"),
        env=trust.variable("REQUESTS_CA_BUNDLE"),
        mounts=[CONFIG_MOUNT, SETTINGS_MOUNT, scratch, *trust.mounts],
    )
    api = Exposure(
        name=_SERVER,
        ports=[Port("conda-store-server", _PORT)],
        metadata={"labels": {"app": "conda-store", "component": "conda-store-server"}},
    )
    return WorkloadArgs(
        site=site,
        name=_SERVER,
        labels={"role": _SERVER},
        selector={"role": _SERVER},
        containers=[container],
        volumes=[
            *program.volumes,
            {"name": scratch.volume, "emptyDir": {"sizeLimit": "1Mi"}},
            *trust.volumes,
        ],
        checksums=program.checksums,
        services={"api": api},
    )
