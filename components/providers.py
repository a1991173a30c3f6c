"""The Kubernetes and Keycloak providers, with the settings that the components rely on."""

import pulumi
import pulumi_keycloak as keycloak
import pulumi_kubernetes as k8s

from repot.model.keycloak import ADMIN_CLIENT, BASE_PATH, BOT_USER


def kubernetes_provider(
    name: str,
    *,
    cluster_identifier: pulumi.Input[str],
    kubeconfig: pulumi.Input[str] | None = None,
    context: pulumi.Input[str] | None = None,
) -> k8s.Provider:
    """Declare a Kubernetes provider. With no `kubeconfig`, it uses that of whoever deploys.

    `cluster_identifier` is any lasting name for the cluster. While it stays, a new address or
    authority updates the provider. Otherwise that would replace all that the provider manages.
    """

    def without_environment(
        declared: pulumi.ResourceTransformationArgs,
    ) -> pulumi.ResourceTransformationResult:
        # The SDK would store $KUBECONFIG, a path on this machine, in place of an absent one.
        props = {**declared.props, "kubeconfig": kubeconfig}
        # Likewise the variables that the driver sets.
        props |= {"enable_patch_force": None, "upsert_existing_objects": None}
        return pulumi.ResourceTransformationResult(props, declared.opts)

    return k8s.Provider(
        name,
        context=context,
        cluster_identifier=cluster_identifier,
        delete_unreachable=False,
        enable_config_map_mutable=True,
        enable_secret_mutable=True,
        kube_client_settings={"qps": 200, "burst": 400},
        opts=pulumi.ResourceOptions(transformations=[without_environment]),
    )


def keycloak_provider(
    name: str,
    *,
    url: pulumi.Input[str],
    password: pulumi.Input[str],
    ca_bundle: pulumi.Input[str] | None = None,
    verifies_certificate: bool = True,
) -> keycloak.Provider:
    """Declare a Keycloak provider from `Identity.url` and `Identity.bot_password`.

    Give `Ingress.certificate` as `ca_bundle` where the platform's certificate is self-signed.
    """
    return keycloak.Provider(
        name,
        url=url,
        base_path=BASE_PATH,
        client_id=ADMIN_CLIENT,
        username=BOT_USER,
        password=pulumi.Output.secret(password),  # The SDK does not mark it.
        client_timeout=60,
        tls_insecure_skip_verify=not verifies_certificate,
        root_ca_certificate=ca_bundle,
    )
