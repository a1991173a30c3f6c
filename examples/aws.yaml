# Nebari on a new EKS cluster. docs/configuration.md lists every key.
project_name: demo
namespace: dev
nebari_version: 2027.1.1 # Picks the software release.
domain: nebari.example.com # Point it at the load balancer.

provider: aws
amazon_web_services:
  region: us-west-2
  availability_zones:
    - us-west-2a
    - us-west-2b
  # Who may administer the cluster besides its creator, such as CI or a colleague.
  cluster_admins:
    - arn:aws:iam::123456789012:role/platform-admins

# Keycloak's root password is generated at the first deploy, and kept in encrypted state.
