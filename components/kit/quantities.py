"""Quantities as the API server spells them. Any other spelling differs after a refresh."""

import math
import re
from fractions import Fraction

Quantity = str | int | float

_DECIMAL: dict[str, int] = {
    suffix: 1000**power for power, suffix in enumerate(["m", "", *"kMGTPE"])
}
_BINARY = {f"{letter}i": 1000 * 1024**power for power, letter in enumerate("KMGTPE", start=1)}


def canonical_quantity(quantity: Quantity) -> str:
    """Return a quantity as a whole number of the largest possible unit.

    So 0.5 is 500m, and 1.5Gi is 1536Mi.
    """
    thousandths, suffix = _parsed(quantity)
    if thousandths == 0:
        return "0"
    binary = suffix in _BINARY and thousandths >= _BINARY["Ki"] and thousandths % 1000 == 0
    units = {"": _DECIMAL[""], **_BINARY} if binary else _DECIMAL
    unit = next(unit for unit in reversed(units) if thousandths % units[unit] == 0)
    return f"{thousandths // units[unit]}{unit}"


def within_a_byte(one: Quantity, other: Quantity) -> bool:
    return abs(_parsed(one)[0] - _parsed(other)[0]) <= _DECIMAL[""]


def gibibytes(*quantities: Quantity) -> float:
    """Return the sum of quantities, in GiB."""
    return float(sum(_parsed(each)[0] for each in quantities) / _BINARY["Gi"])


def _parsed(quantity: Quantity) -> tuple[int, str]:
    """Return a quantity in thousandths, and the suffix that it was written with."""
    parts = re.fullmatch(r"((?:\d*\.)?\d+)([KMGTPE]i|[mkMGTPE]?)", str(quantity), re.ASCII)
    if parts is None:
        raise ValueError(f"{quantity!r} is not a Kubernetes quantity, such as 2, 500m or 4Gi")
    number, suffix = parts.groups()
    return math.ceil(Fraction(number) * (_DECIMAL | _BINARY)[suffix]), suffix
