"""Each user's profiles.

All of the hub's snippets share one namespace, and the functions here find each other in it by
name. So a later snippet may call or redefine any public one.
"""
# ruff: noqa: F821

from functools import partial

import repot_hub.account
import repot_hub.mounts
import repot_hub.profiles
import z2jh

_custom_values = z2jh.get_config("custom")

base_profile_extra_mounts = partial(repot_hub.mounts.extra, _custom_values)
base_profile_home_mounts = partial(repot_hub.mounts.home, _custom_values)
base_profile_shared_mounts = partial(repot_hub.mounts.shared, _custom_values)
configure_user_provisioned_repositories = partial(repot_hub.mounts.repositories, _custom_values)
deep_merge = repot_hub.profiles.merge
generate_nss_files = repot_hub.account.nss_files
node_taint_tolerations = partial(repot_hub.profiles.tolerations, _custom_values)
profile_argo_token = partial(repot_hub.account.argo_environment, _custom_values)
profile_conda_store_mounts = partial(repot_hub.mounts.conda_store, _custom_values)
profile_conda_store_viewer_token = partial(
    repot_hub.account.conda_store_environment, _custom_values
)


def configure_user(username, groups, uid=repot_hub.mounts.USER_ID, gid=repot_hub.mounts.GROUP_ID):
    return repot_hub.account.identity(
        _custom_values, username, groups, uid, gid, generate_nss_files
    )


def render_profile(profile, username, groups, keycloak_profilenames, groups_to_volume_mount):
    if not repot_hub.profiles.may_use(profile, username, groups, keycloak_profilenames):
        return None
    layers = [
        repot_hub.mounts.firewall(_custom_values),
        base_profile_home_mounts(username),
        base_profile_shared_mounts(groups_to_volume_mount),
        profile_conda_store_mounts(username, groups),
        base_profile_extra_mounts(),
        configure_user(username, groups),
        configure_user_provisioned_repositories(username),
        profile.get("kubespawner_override") or {},
        node_taint_tolerations(),
    ]
    tokens = profile_argo_token(groups) | profile_conda_store_viewer_token()
    return repot_hub.profiles.complete(profile, layers, tokens, deep_merge)


async def render_profiles(spawner):
    user = repot_hub.profiles.signed_in_user(await spawner.user.get_auth_state())
    rights = (user.name, user.groups, user.granted_profiles, user.shared_folders)
    rendered = [render_profile(each, *rights) for each in z2jh.get_config("custom.profiles")]
    return repot_hub.profiles.offered(rendered)


c.KubeSpawner.profile_list = render_profiles
c.KubeSpawner.setdefault("profile_form_template", repot_hub.profiles.FORM)
c.KubeSpawner.environment = {
    **repot_hub.account.trust_environment(_custom_values),
    **c.KubeSpawner.get("environment", {}),
    "JUPYTERHUB_SINGLEUSER_APP": "jupyter_server.serverapp.ServerApp",
}
