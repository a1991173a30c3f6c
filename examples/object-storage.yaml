# conda-store's files and Loki's logs in buckets outside the cluster. See docs/object-storage.md.
project_name: demo
namespace: dev
nebari_version: 2027.1.1
domain: nebari.example.com

provider: existing # Or any other.
existing:
  kube_context: loopback

object_storage:
  type: vultr # Needs VULTR_API_KEY.
  cluster_id: 2
  tier_id: 4

# Or, on a service that you have already:
#
# object_storage:
#   endpoint: https://s3.example.com
#   region: us-east-1
#
# with NEBARI_SECRET__object_storage__access_key_id and ..._secret_access_key set.
