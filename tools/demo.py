"""Deploys the example onto the sandbox, changes one setting, and tears it down."""

import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import repot
from repot.config import load_config
from repot.model.properties import short_type
from tools.sandbox import Sandbox, sandbox
from tools.toolchain import ToolError

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "existing.yaml"
SETTING = """
ingress:
  terraform_overrides:
    additional-arguments: [--accesslog=true]
"""
EXPECT = """
This deploys onto a sandbox: the real Pulumi engine, Kubernetes API server and Keycloak, on
loopback. NO CONTAINER RUNS. Nodes and Helm charts are stand-ins, so there is no JupyterLab to open.

Expect about three minutes. The first run also downloads the servers and Pulumi, which takes a few
minutes more, or half an hour where Pulumi has to be built. They are cached outside this clone."""


def show_rendered(config: Path) -> None:
    heading(f"What examples/{EXAMPLE.name} declares (`repot render` lists it all)")
    resources = [each for each in repot.render(config) if not each.type.startswith("repot:")]
    for stack, count in Counter(each.stack for each in resources).items():
        own = [each for each in resources if each.stack == stack]
        kinds = Counter(short_type(each.type) for each in own).most_common(3)
        commonest = ", ".join(f"{number} {kind}" for kind, number in kinds)
        protected = sum(each.protect for each in own)
        print(f"{stack:18}{count:4} resources, {protected:2} protected: {commonest}, ...")


def journey(box: Sandbox, config: Path) -> None:
    passphrase = config.with_name("passphrase")
    passphrase.write_text(secrets.token_hex())

    def run(*arguments: str) -> None:
        heading(shlex.join(["repot", *arguments]))
        command = box.command(
            "env", f"PULUMI_CONFIG_PASSPHRASE_FILE={passphrase}", "repot", *arguments
        )
        subprocess.run(command, cwd=config.parent, check=True)

    run("deploy", "--yes")
    heading(f"Adding to {config.name}:{SETTING}")
    config.write_text(config.read_text() + SETTING)
    run("deploy", "--yes", "--only", "ingress")
    run("destroy", "--yes", "--delete-data")


def heading(text: str) -> None:
    print(f"\n==> {text}", flush=True)


def main() -> None:
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="repot-demo-") as folder:
        config = Path(shutil.copy(EXAMPLE, Path(folder, "nebari-config.yaml")))
        show_rendered(config)
        print(EXPECT)
        heading("Starting the sandbox")
        with sandbox(release=load_config(config).release) as box:
            journey(box, config)
    heading(
        f"Done in {time.monotonic() - started:.0f} s. The sandbox is gone, and no container ran."
    )


if __name__ == "__main__":
    try:
        main()
    except ToolError as error:
        sys.exit(str(error))
    except subprocess.CalledProcessError:
        sys.exit("The demo stopped, because that command failed.")
    except KeyboardInterrupt:
        sys.exit(130)
