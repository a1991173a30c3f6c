import subprocess

import pytest

from repot.config.saved import files_folder, read_saved, saved_path, write_saved
from repot.errors import RepotError

FILES = {
    "services/hub/01-theme.py": "name = 'é'\n\n",
    "services/ipython/ipython_config.py": "no final line break ",
    "services/skeleton/.gitignore": "*\n",
    "services/skeleton/.from-windows": "\ufeffone\r\ntwo\rthree\n",
    "services/skeleton/empty": "",
    "identity/keycloak-values/extraEnv": "- name: A\n",
}
SERVICES = {name.partition("/")[2]: text for name, text in FILES.items() if name[0] == "s"}
THEME = "services/hub/01-theme.py"


@pytest.fixture
def folder(tmp_path):
    folder = files_folder(tmp_path / "nebari-config.yaml")
    write_saved(folder, FILES)
    return folder


def test_a_stage_gets_its_own_files_back_exactly(folder):
    assert folder.name == "nebari-config.files"
    assert read_saved(folder, list(FILES), "services") == SERVICES
    assert read_saved(folder, list(FILES), "ingress") == {}


def test_line_endings_and_byte_order_marks_from_windows_change_nothing(folder):
    for name in FILES:
        path = saved_path(folder, name)
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))

    assert read_saved(folder, list(FILES), "services") == SERVICES


def test_a_text_that_looks_like_the_stored_form_of_another_stays_itself(folder):
    stored = saved_path(folder, "services/skeleton/.from-windows").read_text()

    write_saved(folder, {THEME: stored})

    assert read_saved(folder, [THEME], "services") == {"hub/01-theme.py": stored}


def test_git_adds_every_file_whatever_the_repository_ignores(folder):
    root = folder.parent
    (root / ".gitignore").write_text(".*\nipython_config.py\n*.py\nskeleton/\n")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)

    listed = subprocess.run(
        ["git", "ls-files", "--others", "--exclude-standard"],
        cwd=root,
        check=True,
        capture_output=True,
        text=True,
    ).stdout

    assert {root / line for line in listed.split()} >= {saved_path(folder, name) for name in FILES}


def test_writing_again_after_a_kill_finishes_and_spares_other_files(folder):
    hub = folder / "services/hub"
    (hub / "01-theme.py").rename(hub / ".01-theme.py.draft")
    (hub / "notes.txt").write_text("mine")
    (folder / ".gitignore").write_text("mine")

    write_saved(folder, FILES)

    assert read_saved(folder, list(FILES), "services") == SERVICES
    assert sorted(each.name for each in hub.iterdir()) == ["01-theme.py", "notes.txt"]
    assert (folder / ".gitignore").read_text() == "mine"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_text("text", encoding="utf-16"), "is not UTF-8"),
        (lambda path: (path.unlink(), path.mkdir()), "cannot be read"),
    ],
)
def test_a_lost_file_is_named_with_the_remedy(folder, damage, cause):
    damage(saved_path(folder, THEME))

    with pytest.raises(RepotError, match=rf"01-theme\.py {cause}.*version control.*repot prepare"):
        read_saved(folder, list(FILES), "services")


@pytest.mark.parametrize("last", ["..", ".", "../../x", "/x", "a\\b", "", "a\n"])
def test_a_name_cannot_lead_out_of_the_folder(tmp_path, last):
    name = f"services/hub/{last}"

    with pytest.raises(RepotError, match="cannot be the name"):
        write_saved(tmp_path / "files", {THEME: "", name: ""})
    with pytest.raises(RepotError, match="cannot be the name"):
        read_saved(tmp_path, [name], "services")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("names", [("README", "readme"), (".profile", "dot_profile")])
def test_two_names_never_share_a_file(tmp_path, names):
    with pytest.raises(RepotError, match="saved as one file"):
        write_saved(tmp_path, {f"services/skeleton/{name}": name for name in names})


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "files").write_text("")

    with pytest.raises(RepotError, match=r"Cannot write .*files"):
        write_saved(tmp_path / "files", FILES)
