"""The stage `services`: the realm and every service, wired together."""

import pulumi

from repot.components.kit import CaBundle, CaBundleArgs, Platform, RealmAccess, Trust, generate
from repot.components.kit.stage import Stage
from repot.components.services import dask_gateway, jupyterhub
from repot.components.services.argo import Argo, ArgoArgs, KeycloakReader
from repot.components.services.argo.accounts import ROLES, full_name
from repot.components.services.args import ArgoSettings, MonitoringSettings, ServicesArgs
from repot.components.services.backup import (
    BackupSchedule,
    BackupScheduleArgs,
    DiskSnapshots,
    DiskSnapshotsArgs,
)
from repot.components.services.conda_store import CondaStore, CondaStoreArgs
from repot.components.services.config_copy import ConfigCopy, ConfigCopyArgs
from repot.components.services.dask_gateway.settings import API_PORT, API_SERVICE
from repot.components.services.extensions import (
    ContainerExtension,
    ContainerExtensionArgs,
    HelmExtension,
    HelmExtensionArgs,
)
from repot.components.services.forward_auth import ForwardAuth, ForwardAuthArgs
from repot.components.services.healthchecks import Healthchecks, HealthchecksArgs
from repot.components.services.jupyterhub import JupyterHub, JupyterHubArgs
from repot.components.services.monitoring import Logs, LogsArgs, Monitoring, MonitoringArgs
from repot.components.services.network_policies import NetworkPolicies, NetworkPoliciesArgs
from repot.components.services.realm import Realm, RealmArgs
from repot.components.services.ssh import Ssh, SshArgs
from repot.model import kuberhealthy
from repot.model.extensions import CHART_PREFIX, CONTAINER_PREFIX
from repot.model.generated import VALUE_OUTPUTS
from repot.model.jobs.backup import ORIGIN_SECRET
from repot.model.keycloak import BASE_PATH, READER
from repot.model.pulumi_internals import register_transformation
from repot.model.upgrades import ARGO, HUB, ROUTES


class Services(Stage):
    """The realm, JupyterHub, conda-store, Dask Gateway and the optional services.

    It needs the providers from `kubernetes_provider` and `keycloak_provider`.
    """

    urls: dict[str, pulumi.Input[str]]
    """The address of each service, container and plugin, by name."""

    platform: Platform
    """What a service of your own needs to join the platform."""

    realm: Realm
    """The realm."""

    hub: JupyterHub
    """JupyterHub."""

    conda_store: CondaStore | None = None
    """conda-store, unless it was left out."""

    def __init__(
        self, name: str, args: ServicesArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        self._generated: dict[str, tuple[pulumi.Resource, str]] = {}
        # For the whole stack too, since a plugin's resources are not children of this component.
        register_transformation(self._note_generated)
        noting = pulumi.ResourceOptions(transformations=[self._note_generated])
        super().__init__("services", name, args, pulumi.ResourceOptions.merge(opts, noting))
        self._args, site = args, args.site
        has_older_argo = args.argo is not None and not site.release.is_current(ARGO)
        self._runs_controller = bool(has_older_argo and args.argo and args.argo.runs_controller)
        # Nebari declares the controller's rights and routes even when it does not run.
        is_left_over = site.nebari and site.nebari.has_controller_leftovers and not site.hardened
        self._has_controller = self._runs_controller or bool(has_older_argo and is_left_over)
        # Before release 2027.1, Dask's workers run only conda-store's environments.
        can_run_dask = args.conda_store is not None or site.release.is_current(ROUTES)
        self._has_dask = args.dask is not None and can_run_dask

        self.realm = self._declare_realm()
        access = self.realm.access
        self.urls = {"jupyterhub": access.url("/"), "keycloak": access.url(f"{BASE_PATH}/")}
        forward_auth = ForwardAuthArgs(
            site=site, realm=access, certificate_secret=args.certificate_secret
        )
        sign_in = ForwardAuth(self.part("forward-auth"), forward_auth, self.child()).middleware
        hub_tokens = self._declare_hub_tokens()
        self.hub = self._declare_hub(access, hub_tokens, sign_in)
        if not site.release.is_current(HUB):
            Ssh(self.part("ssh"), SshArgs(site=site, home_claim=args.home_claim), self.child())

        with_crds: list[pulumi.Resource] = []
        self._workflows_namespace: pulumi.Output[str] | None = None
        if args.argo:
            argo = self._declare_argo(args.argo)
            with_crds.append(argo)
            self._workflows_namespace = argo.namespace
        if args.monitoring:
            token = hub_tokens["monitoring"]
            with_crds.append(self._declare_monitoring(args.monitoring, token, sign_in))
        if args.healthchecks:
            self._declare_healthchecks(args.healthchecks.chart_version, with_crds)

        providers = [self.get_provider(f"{it}:index:Provider") for it in ("kubernetes", "keycloak")]
        self.platform = Platform(
            site=site,
            realm=access,
            sign_in=sign_in,
            home_claim=args.home_claim,
            environments_claim=self.conda_store.claim_name if self.conda_store else None,
            opts=pulumi.ResourceOptions(providers=[it for it in providers if it is not None]),
        )
        self._declare_extensions(with_crds)
        self._declare_protections()
        self.register_outputs({"urls": self.urls})

    def _note_generated(self, declared: pulumi.ResourceTransformationArgs) -> None:
        if output := VALUE_OUTPUTS.get(declared.type_):
            # A backup knows each secret by the name that it has in the stack `services`.
            name = declared.name.removeprefix(self.part(""))
            self._generated[name] = declared.resource, output.replace("KeyPem", "_key_pem")

    def _declare_realm(self) -> Realm:
        args, bundle = self._args, None
        if args.ca_bundle is not None:
            wanted = CaBundleArgs(site=args.site, pem=args.ca_bundle)
            bundle = CaBundle(self.part("ca-bundle"), wanted, self.child())
        realm = RealmArgs(
            site=args.site,
            host=args.host,
            trust=Trust(verifies=args.verifies_certificate, bundle=bundle),
            has_reader=self._has_controller or not args.site.hardened,
            **vars(args.realm),
        )
        return Realm(self.part("realm"), realm, self.child())

    def _declare_hub_tokens(self) -> dict[str, pulumi.Output[str]]:
        """Declare the tokens with which services call the hub, and return those that are in use.

        They are drawn even when unused, so that a change of arguments never deletes a secret.
        """
        nebari, is_monitored = self._args.site.nebari, self._args.monitoring is not None
        is_used = {"dask-gateway": self._has_dask, "monitoring": is_monitored}
        if self._args.site.release.is_current(HUB):
            is_used["repot"] = True
        # Nebari drew none for monitoring while that was off, and an import creates nothing.
        if nebari and nebari.lacks_monitoring_token and not is_monitored:
            del is_used["monitoring"]
        tokens = {
            service: generate(self, f"hub-token-{service}", f"the hub token of {service}")
            for service in is_used
        }
        return {service: token for service, token in tokens.items() if is_used[service]}

    def _declare_hub(
        self,
        access: RealmAccess,
        tokens: dict[str, pulumi.Output[str]],
        sign_in: pulumi.Input[str],
    ) -> JupyterHub:
        """Declare the hub, after conda-store and Dask Gateway, whose files its servers mount."""
        args, settings = self._args, self._args.conda_store
        environments, for_dask, config_maps = None, None, {}
        if settings:
            wanted = CondaStoreArgs(
                site=args.site,
                realm=access,
                notebooks_view_all=self._runs_controller,
                **vars(settings),
            )
            store = self.conda_store = CondaStore(self.part("conda-store"), wanted, self.child())
            self.urls["conda_store"] = access.url("/conda-store/")
            environments = jupyterhub.CondaStoreAccess(
                claim=store.claim_name,
                service=store.local_endpoint,
                apps_token=store.tokens["jhub-apps"],
                viewer_token=store.tokens["argo-workflows-jupyter-scheduler"],
                default_namespace=settings.default_namespace,
                environments=settings.environments,
            )
            for_dask = dask_gateway.CondaStoreAccess(
                local_endpoint=store.local_endpoint,
                token=store.tokens["dask-gateway"],
                claim_name=store.claim_name,
                default_namespace=settings.default_namespace,
            )
        if args.dask and self._has_dask:
            gateway = dask_gateway.DaskGatewayArgs(
                site=args.site,
                host=args.host,
                conda_store=for_dask,
                hub_token=tokens["dask-gateway"],
                forward_auth_middleware=sign_in,
                **vars(args.dask),
            )
            dask = dask_gateway.DaskGateway(self.part("dask-gateway"), gateway, self.child())
            config_maps["/etc/dask"] = dask.client_config_map
        hub = JupyterHubArgs(
            site=args.site,
            realm=access,
            home_claim=args.home_claim,
            conda_store=environments,
            config_maps=config_maps,
            service_tokens=tokens,
            argo_enabled=args.argo is not None,
            workflow_controller_enabled=self._runs_controller,
            **vars(args.hub),
        )
        return JupyterHub(self.part("jupyterhub"), hub, self.child())

    def _declare_argo(self, settings: ArgoSettings) -> Argo:
        site = self._args.site
        reader = KeycloakReader(username=READER, password=self.realm.reader_password)
        args = ArgoArgs(
            site=site,
            realm=self.realm.access,
            controller_reader=reader if self._has_controller else None,
            controller_runs=self._runs_controller,
            copied=_in_users_servers(site.namespace) if self._runs_controller else {},
            overrides=settings.overrides,
        )
        self.urls["argo_workflows"] = self.realm.access.url("/argo/")
        return Argo(self.part("argo"), args, self.child())

    def _declare_monitoring(
        self, settings: MonitoringSettings, token: pulumi.Input[str], sign_in: pulumi.Input[str]
    ) -> Monitoring:
        site, access = self._args.site, self.realm.access
        args = MonitoringArgs(
            site=site,
            realm=access,
            hub_token=token,
            sign_in=sign_in,
            dashboards=settings.dashboards,
            has_conda_store=self._args.conda_store is not None,
            has_dask=self._has_dask,
        )
        metrics = Monitoring(self.part("monitoring"), args, self.child())
        # Loki's chart makes its monitors and alerts only if Prometheus's CRDs are there already.
        logs = LogsArgs(site=site, **vars(settings.logs))
        Logs(self.part("logs"), logs, self.child(depends_on=[metrics]))
        self.urls["monitoring"] = access.url("/monitoring/")
        return metrics

    def _declare_healthchecks(self, version: str | None, after: list[pulumi.Resource]) -> None:
        args, site = self._args, self._args.site
        targets = {
            "jupyterhub": ("hub", 8081, "/hub/health"),
            "keycloak": (site.release.keycloak_service, 80, f"{BASE_PATH}/realms/master"),
        }
        if args.conda_store:
            targets["conda-store"] = ("nebari-conda-store-server", 5000, "/conda-store/api/v1/")
        if self._has_dask:
            targets["dask-gateway"] = (API_SERVICE, API_PORT, "/api/health")
        if args.argo:
            targets["argo"] = (f"{full_name(site)}-server", 2746, "/")
        if args.monitoring:
            targets["grafana"] = ("nebari-grafana", 80, "/monitoring/api/health")
        checks = HealthchecksArgs(
            site=site,
            chart_version=version,
            targets={
                name: f"http://{service}.{site.namespace}:{port}{path}"
                for name, (service, port, path) in targets.items()
            },
            prometheus_release="nebari" if args.monitoring else None,
        )
        Healthchecks(self.part(kuberhealthy.LOGICAL_NAME), checks, self.child(depends_on=after))

    def _declare_extensions(self, with_crds: list[pulumi.Resource]) -> None:
        args, site, config_secret = self._args, self._args.site, None
        if args.config_copy:
            copy = ConfigCopyArgs(site=site, **vars(args.config_copy))
            # It is large and does not compress, and Pulumi writes all state at every later step.
            late = self.child(depends_on=[self.hub])
            config_secret = ConfigCopy(self.part("config-copy"), copy, late).secret_name
        for key, chart in args.charts.items():
            release = HelmExtensionArgs(site=site, **vars(chart))
            HelmExtension(self.part(CHART_PREFIX + key), release, self.child(depends_on=with_crds))
        for key, container in args.containers.items():
            name = CONTAINER_PREFIX + key
            wanted = ContainerExtensionArgs(
                site=site,
                realm=self.realm.access,
                sign_in=self.platform.sign_in,
                config_secret=config_secret,
                **vars(container),
            )
            self.urls[name] = ContainerExtension(self.part(name), wanted, self.child()).url
        for key, declare in args.plugins.items():
            if (url := declare(self.platform)) is not None:
                self.urls[key] = url

    def _declare_protections(self) -> None:
        """Declare the network policies, snapshots and backups. Every secret is known by now."""
        args, site = self._args, self._args.site
        if site.release.is_current(HUB) or args.conda_store is None:
            generate(self, ORIGIN_SECRET, "the ID of this deployment's backups")
        if site.hardened:
            policies = NetworkPoliciesArgs(
                site=site, workflows_namespace=self._workflows_namespace, **vars(args.network)
            )
            NetworkPolicies(self.part("network-policies"), policies, self.child())
        if args.snapshot_driver:
            snapshots = DiskSnapshotsArgs(site=site, driver=args.snapshot_driver)
            DiskSnapshots(self.part("snapshots"), snapshots, self.child())
        if args.backup:
            schedule = BackupScheduleArgs(
                site=site,
                has_minio=args.conda_store is not None and args.conda_store.bucket is None,
                has_conda_store=args.conda_store is not None,
                generated={name: getattr(*found) for name, found in self._generated.items()},
                **vars(args.backup),
            )
            BackupSchedule(self.part("backup"), schedule, self.child())


def _in_users_servers(namespace: str) -> dict[str, list[str]]:
    """Return what the workflow controller copies from a user's server into a workflow, by kind."""
    tokens = [f"{role.name}.service-account-token" for role in ROLES]
    return {
        "Secret": [*tokens, "argo-workflows-conda-store-token"],
        "ConfigMap": [
            *("dask-etc", "etc-ipython", "etc-jupyter", "etc-skel", "git-clone-update"),
            *("jupyterlab-page-config", "jupyterlab-settings"),
        ],
        "claim": [f"{owner}-{namespace}-share" for owner in ("conda-store", "jupyterhub")],
    }
