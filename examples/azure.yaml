# Nebari on a new AKS cluster. docs/azure.md describes the keys.
project_name: demo
namespace: dev
nebari_version: 2027.1.1 # Picks the software release.
domain: nebari.example.com # Point it at the load balancer.

provider: azure
azure:
  region: Central US
  node_groups:
    general:
      instance: Standard_D8s_v5 # This one cannot be changed later by an edit.
      min_nodes: 1
      max_nodes: 1
    user:
      instance: Standard_D4s_v5
      max_nodes: 5
    worker:
      instance: Standard_D4s_v5
      max_nodes: 5
      spot: true

# Keycloak's root password is generated at the first deploy, and kept in encrypted state.
