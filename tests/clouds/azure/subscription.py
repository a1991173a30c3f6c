"""The deployment that the fake's answers are about."""

import base64
import json

from repot.clouds.azure.cloud import AzureCloud
from tests.clouds.azure.fake import SUBSCRIPTION

cloud = AzureCloud()

GROUPS = f"/subscriptions/{SUBSCRIPTION}/resourceGroups"
CLUSTER = f"{GROUPS}/demo-dev/providers/Microsoft.ContainerService/managedClusters/demo-dev"


def encoded(value):
    return base64.b64encode(
        (value if isinstance(value, str) else json.dumps(value)).encode()
    ).decode()
