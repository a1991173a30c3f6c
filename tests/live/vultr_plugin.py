"""A stand-in for Vultr's plugin, which cannot be built here. It knows only the subscription.

Its schema is the Terraform provider's. What Vultr would answer is in the JSON file that
STAND_IN_VULTR names, and only a create or a read tells the engine of it.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

from repot.model.buckets import SUBSCRIPTION
from repot.model.properties import UNKNOWN
from repot.model.replacements import replacing_fields


def answers():
    return json.loads(Path(os.environ["STAND_IN_VULTR"]).read_text())


class Provider(provider_pb2_grpc.ResourceProviderServicer):
    def GetPluginInfo(self, request, context):
        return plugin_pb2.PluginInfo(version="2.27.1")

    def Configure(self, request, context):
        return provider_pb2.ConfigureResponse(supportsPreview=True)

    def Check(self, request, context):
        return provider_pb2.CheckResponse(inputs=request.news)

    def Diff(self, request, context):
        fields = replacing_fields(SUBSCRIPTION, *map(MessageToDict, (request.olds, request.news)))
        changes = "DIFF_SOME" if fields else "DIFF_NONE"
        return provider_pb2.DiffResponse(changes=changes, replaces=fields, diffs=fields)

    def Create(self, request, context):
        request.properties.update(
            dict.fromkeys(answers(), UNKNOWN) if request.preview else answers()
        )
        made = "" if request.preview else "subscription-1"
        return provider_pb2.CreateResponse(id=made, properties=request.properties)

    def Read(self, request, context):
        request.properties.update(answers())
        return provider_pb2.ReadResponse(
            id=request.id, properties=request.properties, inputs=request.inputs
        )

    def Delete(self, request, context):
        return Empty()

    def Cancel(self, request, context):
        return Empty()


if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor(2))
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(Provider(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    server.wait_for_termination()
