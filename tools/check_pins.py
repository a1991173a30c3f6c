"""Usage: python -m tools.check_pins

Confirms that each image and chart of the newest software release exists. It needs the registries,
and exits with 1 unless every one was found.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx

from repot.clients import registries
from repot.model import pins
from repot.model.chart_images import CHART_IMAGES, NOT_PINNED
from repot.model.clouds.kind import NODE_IMAGE
from repot.model.images import qualified
from repot.model.releases import ChartPin

_QUESTIONS_AT_ONCE = 8


def pinned_images() -> list[str]:
    """Return our own images, and those that the pinned charts choose."""
    references = [*pins.IMAGES.values(), *pins.AUTOSCALERS.values(), NODE_IMAGE]
    for _, name, version in pins.CHARTS.values():
        rows = CHART_IMAGES.get((name, version), ())
        references += [row.default for row in rows if not row.default.endswith(NOT_PINNED)]
    return sorted(set(map(qualified, references)))


def check(http: httpx.Client) -> int:
    """Print a line for each pin, and return the exit code."""
    images, charts = pinned_images(), [ChartPin(*pin) for pin in pins.CHARTS.values()]
    with ThreadPoolExecutor(_QUESTIONS_AT_ONCE) as pool:
        answers = [
            *pool.map(partial(registries.ask_for_image, http), images),
            *pool.map(partial(registries.ask_for_chart, http), charts),
        ]
    names = [*images, *(f"chart {pin.name} {pin.version}" for pin in charts)]
    for name, answer in zip(names, answers, strict=True):
        print(f"{answer.status:8} {name}  {answer.detail}".rstrip())
    found = sum(answer.status == "found" for answer in answers)
    print(f"Found {found} of {len(answers)} pins.")
    return 0 if found == len(answers) else 1


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(__doc__)
    with registries.client() as client:
        sys.exit(check(client))
