"""Every path that answers from the internet without a sign-in, and why it must."""

from fnmatch import fnmatchcase

# Each reason has its paths, as shell patterns. A path on another port than 443 starts with it.
OPEN_PATHS = {
    "These are the pages and the protocol of signing in.": (
        "/_oauth/callback",
        "/auth/",
        "/auth/realms/master",
        "/auth/realms/nebari",
        "/auth/realms/*/.well-known/*",
        "/auth/realms/*/broker/*",
        "/auth/realms/*/login-actions/*",
        "/auth/realms/*/protocol/*",
        "/hub/login",
    ),
    "Keycloak's consoles are applications in the browser, which then sign in themselves.": (
        "/auth/admin/*/console/*",
        "/auth/realms/*/account*",
    ),
    "The sign-in pages need these scripts, styles and images.": (
        "/auth/js/*",
        "/auth/resources/*",
        "/hub/logo",
        "/hub/static/*",
    ),
    "The hub's proxy shows this page when a server does not answer.": ("/hub/error/*",),
    "Clients and `repot check` ask whether a service is up, and which version it has.": (
        "/conda-store/api/v1/",
        "/gateway/api/health",
        "/gateway/api/version",
        "/hub/api/",
        "/hub/api/health",
        "/hub/health",
        "/monitoring/api/health",
    ),
    "conda-store's editor asks this whether it is signed in. A stranger has no permission.": (
        "/conda-store/api/v1/permission/",
    ),
    "Argo has its own sign-in, and its clients send tokens. Only its empty pages are public.": (
        "/argo*",
    ),
    "Before release 2027.1, MinIO gives out a build's files for a link that conda-store signed.": (
        ":9080/conda-store/*/*",
    ),
}


def is_listed(path: str) -> bool:
    """Return whether a path is meant to be open. A final slash makes no difference."""
    spellings = (path.rstrip("/"), f"{path.rstrip('/')}/")
    patterns = [pattern for listed in OPEN_PATHS.values() for pattern in listed]
    return any(fnmatchcase(each, pattern) for each in spellings for pattern in patterns)
