"""Plans several deployments at once: python several_deployments.py dev.yaml prod.yaml"""

import sys
from concurrent.futures import ThreadPoolExecutor

import repot


def verdict(config: str) -> str:
    try:
        plan = repot.plan(config)
    except repot.RepotError as error:
        return f"{config}: {error}"
    return f"{config}: {'refused' if plan.refused else f'{len(plan.steps)} steps'}"


with ThreadPoolExecutor(max_workers=3) as pool:
    print(*pool.map(verdict, sys.argv[1:]), sep="\n")
