"""Deploys from a script: python scripted_deploy.py nebari-config.yaml"""

import sys

import repot


def only_additions(plan: repot.Plan) -> bool:
    return all(step.op in ("create", "update") for step in plan.steps)


def show(event: repot.Event) -> None:
    if event.kind != "resource":
        print(event.stack or "repot", event.message, sep=": ")


try:
    applied = repot.deploy(sys.argv[1], confirm=only_additions, on_event=show)
except repot.RepotError as error:
    sys.exit(str(error))
print(f"Applied {len(applied.steps)} steps.")
