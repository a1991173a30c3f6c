"""How a pipeline signs in to OVHcloud: with stored keys."""

from repot.clouds.ci_access import S3_KEYS, Access

ACCESS = Access(secrets=["OVH_ENDPOINT", "OVH_CLIENT_ID", "OVH_CLIENT_SECRET", *S3_KEYS])
