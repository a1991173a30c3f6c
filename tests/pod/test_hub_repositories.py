"""The script that provides initial repositories, against real Git."""

import os
import subprocess

import pytest

from repot.components.services.jupyterhub import HubFiles

ERRORS = ".git-sync-errors.txt"
GIT_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Ada" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "ada@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def git(folder, *words):
    return subprocess.check_output(["git", "-C", folder, *words], env=GIT_ENVIRONMENT, text=True)


def commit(folder, name, text):
    (folder / name).write_text(text)
    git(folder, "add", "--force", name)
    git(folder, "commit", "--quiet", "--message", name)


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_text() for path in found}


@pytest.fixture
def origin(tmp_path):
    git(tmp_path, "init", "--quiet", "--template=", "--initial-branch=main", "origin")
    commit(tmp_path / "origin", "lesson", "one")
    return tmp_path / "origin"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def start(home):
    script = HubFiles.packaged().clone_script

    def run(*pairs, **environment):
        command = ["/bin/sh", "-c", script, "git-clone-update.sh", *pairs]
        subprocess.run(command, cwd=home, env={**GIT_ENVIRONMENT, **environment}, check=True)
        return (home / ERRORS).read_text() if (home / ERRORS).exists() else ""

    return run


@pytest.fixture
def clone(home, origin):
    """One that the user made, and that has since fallen behind."""
    git(home, "clone", "--quiet", origin, "course")
    commit(origin, "lesson", "two")
    commit(origin, "results", "theirs")
    return home / "course"


def test_repositories_are_cloned_into_new_and_empty_folders(start, home, origin):
    (home / "empty").mkdir()

    assert start(f"deep/course {origin}", f"empty/ {origin}") == ""

    assert files_in(home) == {
        f"{folder}/{name}": text
        for folder in ("deep/course", "empty")
        for name, text in ((".firstrun", ""), ("lesson", "one"))
    }
    assert git(home / "deep/course", "status", "--porcelain") == ""
    assert [path.name for path in (home / "deep").iterdir()] == ["course"]


def test_a_provided_folder_is_never_touched_again(start, home, origin):
    start(f"course {origin}")
    commit(origin, "lesson", "two")

    assert start(f"course {origin}") == ""

    assert (home / "course/lesson").read_text() == "one"


def test_a_clean_clone_is_brought_forward_and_keeps_its_untracked_files(start, origin, clone):
    (clone / "notes").write_text("mine")

    assert start(f"course {origin}") == ""

    assert files_in(clone) == {
        ".firstrun": "",
        "lesson": "two",
        "notes": "mine",
        "results": "theirs",
    }


def edit(clone):
    (clone / "lesson").write_text("mine")


def stage(clone):
    edit(clone)
    git(clone, "add", "lesson")


def diverge(clone):
    commit(clone, "notes", "mine")


def leave_untracked(clone):
    (clone / "results").write_text("mine")


def leave_ignored(clone):
    (clone / ".gitignore").write_text("results")
    leave_untracked(clone)


def detach(clone):
    git(clone, "checkout", "--quiet", "--detach")


def point_elsewhere(clone):
    git(clone, "remote", "set-url", "origin", clone.parent / "fork")


@pytest.mark.parametrize(
    "work", [edit, stage, diverge, leave_untracked, leave_ignored, detach, point_elsewhere]
)
def test_a_clone_with_the_users_work_is_left_as_it_is(start, origin, clone, work):
    work(clone)
    before = files_in(clone), git(clone, "rev-parse", "HEAD"), git(clone, "status", "--porcelain")

    assert "was left as it is" in start(f"course {origin}")

    after = files_in(clone), git(clone, "rev-parse", "HEAD"), git(clone, "status", "--porcelain")
    assert after == before


@pytest.mark.parametrize("file", ["course", "course/lesson", "course/.hidden"])
def test_files_in_the_way_keep_their_content_and_mode(start, home, origin, file):
    (home / file).parent.mkdir(exist_ok=True)
    (home / file).write_text("mine")
    (home / file).chmod(0o600)

    errors = start(f"course {origin}")

    assert errors == "course: already holds other files, and was left as it is\n"
    assert files_in(home) == {file: "mine", ERRORS: errors}
    assert (home / file).stat().st_mode & 0o777 == 0o600


def test_a_failed_clone_leaves_nothing_spares_the_others_and_is_tried_again(start, home, origin):
    late = origin.with_name("late-token")

    errors = start(f"late {late}", f"course {origin}")

    assert errors == "late: could not be cloned; it is tried again at the next start\n"
    assert sorted(path.name for path in home.iterdir()) == [ERRORS, "course"]
    origin.rename(late)
    assert start(f"late {late}") == ""
    assert (home / "late/lesson").read_text() == "one"


def test_when_time_is_up_the_server_starts_without_the_repository(start, home, origin):
    assert "could not be cloned" in start(f"course {origin}", CLONE_SECONDS="0")

    assert not (home / "course").exists()


def test_a_folder_outside_the_home_directory_is_refused(start, home, origin):
    errors = start(f"../outside {origin}", f"{home.parent}/outside {origin}")

    assert errors.count("is not within the home directory") == 2
    assert not (home.parent / "outside").exists()
