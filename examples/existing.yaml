# Nebari on a Kubernetes cluster that you already have. docs/configuration.md lists every key.
project_name: demo
namespace: dev
nebari_version: 2027.1.1 # Picks the software release.
domain: nebari.example.com # Point it at the load balancer.

provider: existing
existing:
  kube_context: loopback # A context in your kubeconfig.

# Keycloak's root password is generated at the first deploy, and kept in encrypted state.
