"""Where users' pods may connect."""

from repot.components.services.network_policies.policies import NetworkPolicies, NetworkPoliciesArgs

__all__ = ["NetworkPolicies", "NetworkPoliciesArgs"]
