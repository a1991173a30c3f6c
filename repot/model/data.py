"""The kinds of resource that hold data, and how a stack's state says whose it is."""

# Every resource of these types is protected and guarded. So is a Helm release that has a claim.
# A row stays when its type falls out of use, since older states still hold that type.
DATA_KINDS = {
    "aws:ecr/repository:Repository": "container registry",
    "aws:efs/fileSystem:FileSystem": "file system",
    "aws:eks/cluster:Cluster": "cluster",
    "aws:s3/bucket:Bucket": "bucket",
    "aws:s3/bucketV2:BucketV2": "bucket",
    "azure-native:containerregistry:Registry": "container registry",
    "azure-native:containerservice:ManagedCluster": "cluster",
    "azure-native:storage:BlobContainer": "bucket",
    "azure-native:storage:StorageAccount": "storage account",
    "command:local:Command": "cluster",  # The only one is kind's.
    "digitalocean:index/kubernetesCluster:KubernetesCluster": "cluster",
    "digitalocean:index/spacesBucket:SpacesBucket": "bucket",
    "gcp:artifactregistry/repository:Repository": "container registry",
    "gcp:container/cluster:Cluster": "cluster",
    "gcp:storage/bucket:Bucket": "bucket",
    "keycloak:index/group:Group": "Keycloak group",
    "keycloak:index/realm:Realm": "Keycloak realm",
    "keycloak:index/role:Role": "Keycloak role",
    "keycloak:oidc/identityProvider:IdentityProvider": "Keycloak identity provider",
    "keycloak:openid/client:Client": "Keycloak client",
    "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition": "CRD",
    "kubernetes:core/v1:Namespace": "namespace",
    "kubernetes:core/v1:PersistentVolume": "volume",
    "kubernetes:core/v1:PersistentVolumeClaim": "volume claim",
    "ovh:CloudProject/kube:Kube": "cluster",
    "ovh:CloudProject/storage:Storage": "bucket",
    "random:index/randomPassword:RandomPassword": "generated secret",
    "tls:index/privateKey:PrivateKey": "generated key",
    "vultr:index/objectStorage:ObjectStorage": "object storage subscription",
}

# The component output that maps each child with data, by `holds_key`, to what it holds.
HOLDS_OUTPUT = "holds"
# The type of the component around an operator's own chart.
HELM_EXTENSION = "repot:extensions:HelmExtension"


def is_cluster(type_: str) -> bool:
    return DATA_KINDS.get(type_) == "cluster"


def holds_key(type_: str, name: str) -> str:
    return f"{type_}::{name}"
