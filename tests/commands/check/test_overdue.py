"""A schedule is overdue once it has missed a run, or if it can never run."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from repot.commands.check.safety import is_overdue

LAST = datetime(2027, 1, 1, 2, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("schedule", "day", "expected"),
    [("0 2 * * *", 2, False), ("0 2 * * *", 3, True), ("0 0 30 2 *", 1, True)],
)
def test_schedule_is_overdue(schedule, day, expected):
    cron_job = SimpleNamespace(
        spec=SimpleNamespace(schedule=schedule), status=SimpleNamespace(last_successful_time=LAST)
    )

    assert is_overdue(cron_job, LAST.replace(day=day, hour=12)) == expected
