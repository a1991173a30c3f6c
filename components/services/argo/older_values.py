"""The values that only the chart of the releases 2025.10 and 2026.3 takes."""

from repot.components.kit import Site, Trust, Values, merge_values
from repot.components.services.argo.older_admission import conforming_values


def older_values(site: Site, trust: Trust) -> Values:
    lenient = [] if trust.verifies else ["--insecure-skip-verify"]
    values = {
        "controller": {"metricsConfig": {"enabled": True}, "workflowNamespaces": [site.namespace]},
        "server": {
            "extraArgs": ["--auth-mode=sso", "--auth-mode=client", *lenient],
            "sso": {"rbac": {"secretWhitelist": []}},
        },
    }
    return merge_values(values, conforming_values(site) if site.hardened else {})
