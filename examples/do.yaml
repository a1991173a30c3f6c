# Nebari on a new DigitalOcean cluster. docs/digitalocean.md lists this block's keys.
project_name: demo
namespace: dev
nebari_version: 2027.1.1 # Picks the software release.
domain: nebari.example.com # Point it at the load balancer.

provider: do
digital_ocean:
  region: nyc3
  node_groups:
    general: # Part of the cluster itself, so its instance cannot change later.
      instance: g-8vcpu-32gb
    user:
      instance: g-4vcpu-16gb
      min_nodes: 0
      max_nodes: 5
    worker:
      instance: g-4vcpu-16gb
      min_nodes: 0
      max_nodes: 5
