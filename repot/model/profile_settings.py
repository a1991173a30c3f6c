"""The settings that a profile can give to KubeSpawner 6.2 and to Dask Gateway 2022.4."""

from typing import Literal

Kind = Literal["cores", "memory", "text", "number", "switch", "list", "mapping", "any"]


def _of_kinds(**names: str) -> dict[str, Kind]:
    return {name: kind for kind, listed in names.items() for name in listed.split()}  # type: ignore[misc]


SERVER_SETTINGS = _of_kinds(
    cores="cpu_guarantee cpu_limit",
    memory="mem_guarantee mem_limit",
    text="""
        component_label default_url dns_name_template hub_connect_ip hub_connect_url image
        image_pull_policy ip k8s_api_host k8s_api_ssl_ca_cert namespace notebook_dir pod_connect_ip
        pod_name_template priority_class_name profile_form_template pvc_name_template
        scheduler_name secret_mount_path secret_name_template service_account storage_capacity
        storage_class user_namespace_template working_dir
    """,
    number="""
        consecutive_failure_limit delete_grace_period fs_gid gid http_timeout hub_connect_port
        k8s_api_request_retry_timeout k8s_api_request_timeout k8s_api_threadpool_workers
        poll_interval poll_jitter port start_timeout uid
    """,
    switch="""
        allow_privilege_escalation automount_service_account_token debug delete_pvc
        delete_stopped_pods disable_user_config enable_user_namespaces events_enabled
        k8s_api_verify_ssl privileged services_enabled ssl_alt_names_include_local
        storage_pvc_ensure
    """,
    list="""
        additional_profile_form_template_paths args env_keep extra_containers init_containers
        node_affinity_preferred node_affinity_required pod_affinity_preferred pod_affinity_required
        pod_anti_affinity_preferred pod_anti_affinity_required ssl_alt_names storage_access_modes
        supplemental_gids tolerations volume_mounts volumes
    """,
    mapping="""
        common_labels container_security_context environment extra_annotations
        extra_container_config extra_labels extra_pod_config extra_resource_guarantees
        extra_resource_limits lifecycle_hooks node_selector pod_security_context
        storage_extra_annotations storage_extra_labels storage_selector user_namespace_annotations
        user_namespace_labels
    """,
    any="""
        cmd group_overrides image_pull_secrets oauth_client_allowed_scopes oauth_roles
        server_token_scopes
    """,
)

CLUSTER_SETTINGS = _of_kinds(
    cores="""
        cluster_max_cores scheduler_cores scheduler_cores_limit worker_cores worker_cores_limit
    """,
    memory="""
        cluster_max_memory scheduler_memory scheduler_memory_limit worker_memory
        worker_memory_limit
    """,
    text="image image_pull_policy namespace",
    number="adaptive_period cluster_max_workers idle_timeout worker_threads",
    mapping="""
        environment scheduler_extra_container_config scheduler_extra_pod_annotations
        scheduler_extra_pod_config scheduler_extra_pod_labels worker_extra_container_config
        worker_extra_pod_annotations worker_extra_pod_config worker_extra_pod_labels
    """,
    any="scheduler_cmd worker_cmd",
)
