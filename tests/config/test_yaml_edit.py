import pytest

from repot.config.yaml_edit import with_value
from repot.errors import RepotError

KEY = ("aws", "version")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("aws:\n  version: 1.30  # why\n", 'aws:\n  version: "1.31"  # why\n'),
        ("aws:\n    version: '1.30'\n# end", "aws:\n    version: '1.31'\n# end"),
        ("\ufeff# é\r\naws:\r\n  version: 1.30\r\n", '\ufeff# é\r\naws:\r\n  version: "1.31"\r\n'),
        ("aws:\r\n  # why\r\n  a: b\r\n", 'aws:\r\n  # why\r\n  version: "1.31"\r\n  a: b\r\n'),
        ("a: b\n", 'aws: {"version": "1.31"}\na: b\n'),
        ("aws: {a: b}", 'aws: {version: "1.31", a: b}'),
        ("aws:\n  version: # later\n  a: b\n", 'aws:\n  version: "1.31" # later\n  a: b\n'),
        (
            "---\naws:\n  version: &v !!str 1.30\nb: *v\n",
            '---\naws:\n  version: &v !!str "1.31"\nb: *v\n',
        ),
        (
            "x: &x {version: 1}\naws:\n  <<: *x\n",
            'x: &x {version: 1}\naws:\n  version: "1.31"\n  <<: *x\n',
        ),
    ],
    ids=["comment", "quotes", "windows", "absent", "no block", "flow", "empty", "anchor", "merged"],
)
def test_only_the_value_changes(before, after):
    assert with_value(before, KEY, "1.31") == after


def test_image_in_a_list_stays_unquoted():
    assert with_value("a:\n- image: q/b:1\n", ("a", 0, "image"), "q/b:2") == "a:\n- image: q/b:2\n"


@pytest.mark.parametrize("text", ["aws: text\n", "aws:\n  version: [1]\n"])
def test_key_that_cannot_be_reached_is_named(text):
    with pytest.raises(RepotError, match=r"`aws\.version`.*Set it to 1\.31"):
        with_value(text, KEY, "1.31")
