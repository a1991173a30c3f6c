"""A unit test of the program beside it, with Pulumi's own mocks: pytest test_program.py"""

import runpy
from pathlib import Path

import pulumi


class Cluster(pulumi.runtime.Mocks):
    def new_resource(self, args):
        return f"{args.name}-id", args.inputs

    def call(self, args):
        return {}


@pulumi.runtime.test
def test_claim_has_the_name_that_pods_mount():
    pulumi.runtime.set_mocks(Cluster())

    volume = runpy.run_path(str(Path(__file__).with_name("__main__.py")))["volume"]

    def check(name):
        assert name == "results"

    return volume.claim_name.apply(check)
