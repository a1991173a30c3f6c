# Nebari on a new GKE cluster. docs/gcp.md lists every key of the block.
project_name: demo
namespace: dev
nebari_version: 2027.1.1 # Picks the software release.
domain: nebari.example.com # Point it at the load balancer.

provider: gcp
google_cloud_platform:
  project: example-project
  region: us-central1
  availability_zones:
    - us-central1-a
  networking_mode: VPC_NATIVE

# Keycloak's root password is generated at the first deploy, and kept in encrypted state.
