"""conda-store's server and sign-in, and the settings that it shares with the worker."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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
    claim_volume,
    config_map,
    generate,
    merge_values,
    secret,
    terraform_json_output,
)
from repot.components.kit.inputs import check_inputs
from repot.components.services.conda_store import older_stores
from repot.components.services.conda_store.program import (
    CONFIG_MOUNT,
    FILES_PATH,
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
from repot.model.conda_store import FILES_FOLDER, SERVER, SETTINGS_SECRET
from repot.model.keycloak import BASE_PATH, REALM
from repot.model.upgrades import CONDA_STORE

_PORT = 5000
_PATH = "/conda-store"
_USER_ID = 1000  # The image's user, whose group can read the builds' files.
_INTERNAL_PAGES = ("metrics", "celery", "docs", "redoc", "openapi")
# Traefik 2.11 and 3 share no syntax for patterns. The slash after the prefix must be a real one,
# since the server would decode a %2F that Traefik leaves encoded when it matches.
_PUBLIC_PATHS = " && ".join(
    [
        f"(Path(`{_PATH}`) || PathPrefix(`{_PATH}/`))",
        *(f"!PathPrefix(`{_PATH}/{page}`)" for page in _INTERNAL_PAGES),
    ]
)
_NOTEBOOKS = "argo-workflows-jupyter-scheduler"
# Each holder of a token, and the role that it has in every namespace.
_TOKEN_ROLES = {
    _NOTEBOOKS: "viewer",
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
class CondaStoreSettings:
    """The settings of conda-store."""

    size: pulumi.Input[str] = "200Gi"
    """The size of the environments' disk. Before release 2027.1, MinIO's has it too."""

    disk_size: pulumi.Input[str] | None = None
    """The size of the environments' disk alone, if that is another."""

    shared_class: pulumi.Input[str] | None = None
    """A storage class for the environments in place of NFS, from `Storage.shared_storage_class`."""

    bucket: OutsideBucket | None = None
    """A bucket for lock files, archives and logs. With none, they are on the environments' disk,
    or before release 2027.1 in MinIO."""

    default_namespace: str = "nebari-git"
    """The conda-store namespace in which `environments` are built. Every user can view it."""

    environments: Environments = field(default_factory=dict)
    """The conda environments to build, by file name."""

    worker: WorkerSize = field(default_factory=WorkerSize)
    """The number and the size of the workers that build them."""

    extra_settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Traitlets settings by class, which go over the platform's own."""

    extra_config: pulumi.Input[str] = ""
    """Python that runs after all other settings."""

    code: Texts | None = None
    """The text of conda_store_config.py and what it imports, in place of the release's. An
    imported deployment gives its own."""


@dataclass(frozen=True, kw_only=True)
class CondaStoreArgs(CondaStoreSettings):
    """The arguments of `CondaStore`."""

    realm: RealmAccess
    """The realm in which users sign in, from `Realm.access`."""

    site: Site = field(default_factory=Site)
    """Where conda-store runs."""

    notebooks_view_all: bool = False
    """Whether the token for notebook jobs in Argo is valid. It can view every user's
    environments."""


class CondaStore(Component):
    """The conda-store server under /conda-store, with its workers and its databases."""

    claim_name: pulumi.Output[str]
    """The name of the claim with the built environments."""
    endpoint: pulumi.Output[str]
    """The server's host and port, from anywhere in the cluster."""
    local_endpoint: pulumi.Output[str]
    """The server's host and port, from within the namespace."""
    tokens: Mapping[str, pulumi.Output[str]]
    """The other services' API tokens, by holder."""

    def __init__(
        self, name: str, args: CondaStoreArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        check_inputs(args)
        super().__init__("repot:conda-store:CondaStore", name, opts)
        site = args.site
        is_current = site.release.is_current(CONDA_STORE)
        keeps_files = is_current and args.bucket is None
        code = packaged_code(site.release) if args.code is None else args.code
        self.tokens = {holder: self._token(holder) for holder in _TOKEN_ROLES}
        settings = self._settings(name, args)
        program = Program(
            code=config_map(self, "code", site, "conda-store-config", code),
            settings=secret(self, "settings", site, SETTINGS_SECRET, _as_file(settings)),
        )
        worker = WorkerArgs(
            site=site,
            program=self._for_worker(site, program, settings) if site.hardened else program,
            environments=args.environments,
            disk_size=args.disk_size or args.size,
            size=args.worker,
            shared_class=args.shared_class,
            keeps_files=keeps_files,
        )
        self.claim_name = Worker(name, worker, self.child()).claim_name
        pods = _server(site, program, args.realm.trust, self.claim_name if keeps_files else None)
        server = Workload(self.part("server"), pods, self.child())
        service = server.service_name("api")
        paths = _PUBLIC_PATHS if is_current else older_stores.PUBLIC_PATHS
        rule = Rule(service=service, port=_PORT, paths=paths)
        route = RouteArgs(site=site, name="conda-store-server", host=args.realm.host, rules=[rule])
        Route(name, route, self.child())
        self.local_endpoint = pulumi.Output.concat(service, f":{_PORT}")
        self.endpoint = pulumi.Output.concat(service, f".{site.namespace}.svc:{_PORT}")
        self.register_outputs({"claim_name": self.claim_name, "endpoint": self.endpoint})

    def _for_worker(self, site: Site, program: Program, settings: Mapping[str, Any]) -> Program:
        """Return the program without the tokens and the client secret, which no build needs."""
        needed = {
            **settings,
            "openid-config": {**settings["openid-config"], "client_secret": ""},
            "service-tokens": {},
            "service-tokens-mapping": dict.fromkeys(self.tokens, ""),
        }
        own = secret(self, "worker-settings", site, "conda-store-worker-secret", _as_file(needed))
        return replace(program, settings=own, only_root_reads=True)

    def _token(self, holder: str) -> pulumi.Output[str]:
        drawn = generate(self, f"token-{holder}", f"the conda-store token of {holder}")
        return drawn.apply(lambda text: base64.b64encode(text.encode()).decode())

    def _settings(self, name: str, args: CondaStoreArgs) -> dict[str, Any]:
        site, host = args.site, args.realm.host
        stores_args = StoresArgs(site=site, host=host, minio_size=args.size, bucket=args.bucket)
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
        valid = {
            holder: token
            for holder, token in self.tokens.items()
            if holder != _NOTEBOOKS or args.notebooks_view_all or not site.hardened
        }
        return {
            **stores.settings,
            "external-url": host,
            "default-namespace": args.default_namespace,
            "openid-config": OidcClient(self.part("client"), client, self.child()).settings(),
            "token_url_internal": f"{keycloak}/realms/{REALM}/protocol/openid-connect/token",
            "realm_api_url_internal": f"{keycloak}/admin/realms/{REALM}",
            "service-tokens": pulumi.Output.all(**valid).apply(_rights_by_token),
            "service-tokens-mapping": self.tokens,
            "extra-settings": merge_values(stores.traits, trust, extra),
            "extra-config": args.extra_config,
        }


def _rights_by_token(tokens: Mapping[str, str]) -> dict[str, Any]:
    return {
        token: {"primary_namespace": "", "role_bindings": {"*/*": [_TOKEN_ROLES[holder]]}}
        for holder, token in tokens.items()
    }


def _as_file(settings: Mapping[str, Any]) -> Texts:
    return {"config.json": terraform_json_output(settings)}


def _server(
    site: Site, program: Program, trust: Trust, files_claim: pulumi.Output[str] | None
) -> WorkloadArgs:
    scratch = Mount("home-volume", STORE_PATH)
    files = Mount("files", FILES_PATH, sub_path=FILES_FOLDER, read_only=True)
    mounts = [CONFIG_MOUNT, SETTINGS_MOUNT, scratch, *trust.mounts]
    volumes = [
        *program.volumes,
        {"name": scratch.volume, "emptyDir": {"sizeLimit": "1Mi"}},
        *trust.volumes,
    ]
    if files_claim is not None:
        mounts.append(files)
        volumes.append(claim_volume(files.volume, files_claim))
    container = Container(
        name="conda-store-server",
        image=site.images["conda-store"],
        args=command_line("conda-store-server"),
        env=trust.variable("REQUESTS_CA_BUNDLE"),
        mounts=mounts,
        requests={"cpu": "100m", "memory": "256Mi"},
        probe={"tcpSocket": {"port": _PORT}},
        user=_USER_ID if site.release.is_current(CONDA_STORE) else None,
        capabilities=(),
    )
    api = Exposure(
        name=SERVER,
        ports=[Port("conda-store-server", _PORT)],
        metadata={"labels": {"app": "conda-store", "component": "conda-store-server"}},
    )
    return WorkloadArgs(
        site=site,
        name=SERVER,
        labels={"role": SERVER},
        selector={"role": SERVER},
        containers=[container],
        volumes=volumes,
        checksums=program.checksums,
        services={"api": api},
    )
