"""A program written against one release works in every later one."""

import pytest

from tests.public.surface import facts, pinned, surface


def test_nothing_public_is_removed_or_changed():
    assert sorted(pinned() - surface()) == []


def test_nothing_becomes_public_unnoticed():
    assert sorted(surface() - pinned()) == [], "If that is meant: python -m tests.public"


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda config, *, checks=True, more=None: None, False),
        (lambda config, *, checks=True, more: None, True),
        (lambda config, *, checks=False: None, True),
        (lambda path, *, checks=True: None, True),
        (lambda *, config, checks=True: None, True),
    ],
    ids=["optional argument", "required argument", "default", "renamed", "no longer positional"],
)
def test_only_a_breaking_change_loses_a_line(later, breaks):
    released = set(facts("deploy", lambda config, *, checks=True: None))

    assert bool(released - set(facts("deploy", later))) == breaks
