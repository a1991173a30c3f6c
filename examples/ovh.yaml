# Nebari on a new OVHcloud cluster. docs/ovh.md lists this block's keys.
project_name: demo
namespace: dev
nebari_version: 2027.1.1 # Picks the software release.
domain: nebari.example.com # Point it at the load balancer.

provider: ovh
ovh:
  project: 0123456789abcdef0123456789abcdef # The Public Cloud project's ID.
  region: GRA11
  node_groups:
    general:
      instance: b3-32
      min_nodes: 1
    user:
      instance: b3-16
      max_nodes: 5
    worker:
      instance: b3-16
      max_nodes: 5
