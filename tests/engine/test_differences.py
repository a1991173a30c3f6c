import pytest

from repot.engine.differences import Difference, differences
from repot.model.properties import SECRET_MARK, UNKNOWN

HIDDEN = SECRET_MARK | {"ciphertext": "[secret]"}


def found(field, old, new):
    return list(differences([field], old, new, lambda text: text.replace("marker", "")))


@pytest.mark.parametrize(
    ("field", "old", "new", "shown"),
    [
        ("a.b[1].c", {"a": {"b": [0, {"c": 1}]}}, {"a": {"b": [0, {"c": "1"}]}}, ("1", '"1"')),
        ('a["x.y/\\"z"]', {"a": {}}, {"a": {'x.y/"z': False}}, (None, "false")),
        ("a[0]", {"a": ["é"]}, {}, ('"é"', None)),
        ("a.b", {"a": {"b": 1}}, {"a": UNKNOWN}, ("1", "[unknown]")),
    ],
)
def test_short_values_are_shown(field, old, new, shown):
    assert found(field, old, new) == [Difference(field, *shown)]


@pytest.mark.parametrize("unfit", [HIDDEN, "has marker in it", "two\nlines", "x" * 101, [1]])
def test_neither_value_is_shown_if_one_cannot_be(unfit):
    plain, other = {"a": {"b": "plain"}}, {"a": {"b": unfit}}

    assert found("a.b", plain, other) == found("a.b", other, plain) == []


def test_value_beneath_a_secret_is_hidden_on_both_sides():
    assert found("a.b", {"a": {"b": "plain"}}, {"a": HIDDEN}) == []
