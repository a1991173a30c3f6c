"""A script stands in for the Pulumi CLI. It starts a plugin that would outlive it."""

import os
import signal
import sys
import threading

import pytest
import tenacity
from pulumi import automation as auto

from repot.engine.cli_process import Command, pause
from repot.engine.scheduler import run_concurrently
from repot.state.run_processes import THIS_RUN, marked

ENGINE = f"""#!{sys.executable}
import pathlib, signal, subprocess, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
silent = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
subprocess.Popen(["sleep", "600"], process_group=0, **silent)
if "crash" not in sys.argv:
    pathlib.Path("started").touch()
    signal.sigwait([signal.SIGINT])
    pathlib.Path("saved").touch()
sys.exit(1)
"""
eventually = tenacity.Retrying(
    stop=tenacity.stop_after_delay(60), wait=tenacity.wait_fixed(0.02), reraise=True
)


@pytest.fixture
def up(tmp_path):
    command = Command.__new__(Command)
    (script := tmp_path / "pulumi").write_text(ENGINE)
    script.chmod(0o700)
    command.command = str(script)
    return lambda *more: command.run(["up", *more], str(tmp_path), {})


@pytest.fixture
def ctrl_c(tmp_path):
    def press():
        eventually((tmp_path / "started").stat)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press, daemon=True).start()
    yield
    signal.signal(signal.SIGINT, before)


def nothing_is_left():
    assert marked(THIS_RUN) == []


def test_plugin_does_not_outlive_an_engine_that_crashed(up):
    with pytest.raises(auto.CommandError):
        up("crash")

    eventually(nothing_is_left)


def test_ctrl_c_lets_the_engine_save_and_ends_its_plugins(up, ctrl_c, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        up()

    assert (tmp_path / "saved").exists()
    eventually(nothing_is_left)


def test_ctrl_c_reaches_every_thread_and_nothing_more_is_started(up, ctrl_c, tmp_path):
    began = []

    def work(stage, result_of):
        if stage == "later":
            result_of("deploying")
        began.append(stage)
        return pause(600) if stage == "checking" else up()

    with pytest.raises(KeyboardInterrupt):
        run_concurrently(["checking", "deploying", "later"], work)

    assert sorted(began) == ["checking", "deploying"]
    assert (tmp_path / "saved").exists()
    pause(0)  # The next run is not stopped.


@pytest.mark.parametrize(("own", "used"), [({}, "200"), ({"GOGC": "50"}, "50")])
def test_an_operators_own_setting_of_gos_collector_prevails(monkeypatch, tmp_path, own, used):
    monkeypatch.setattr(os, "environ", {"PATH": os.defpath, **own})
    command = Command.__new__(Command)
    (script := tmp_path / "pulumi").write_text('#!/bin/sh\nprintf %s "$GOGC"\n')
    script.chmod(0o700)
    command.command = str(script)

    assert command.run(["version"], str(tmp_path), {}).stdout == used
