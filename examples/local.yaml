# Nebari on this machine, in a cluster that kind makes. It needs Docker and kind: see docs/local.md.
project_name: demo
namespace: dev
nebari_version: 2027.1.1 # Picks the software release.

provider: local

# With no `domain`, the platform is at its load balancer's address, which the deploy prints.
# Keycloak's root password is generated at the first deploy, and kept in encrypted state.
