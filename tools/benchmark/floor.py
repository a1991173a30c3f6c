"""What Pulumi alone takes for the same six stacks, in the same order, with empty programs."""

import sys
from pathlib import Path

from repot.engine.install import pulumi_command
from repot.engine.project import AutomationStack, Workspace
from repot.engine.scheduler import ResultOf, run_concurrently
from repot.model.stages import STAGES, upstream


def main(work: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "Pulumi.yaml").write_text("{name: floor, runtime: python}")
    workspace = Workspace(
        work_dir=str(folder),
        program=lambda: None,
        env_vars={"PULUMI_BACKEND_URL": folder.as_uri(), "PULUMI_SKIP_UPDATE_CHECK": "true"},
        pulumi_command=pulumi_command(),
    )

    def first(stage: str, result_of: ResultOf[None]) -> None:
        for each in upstream(stage):
            result_of(each)
        workspace.create_stack(stage)
        AutomationStack(stage, workspace).up()

    def same(stage: str, _: object) -> None:
        stack = AutomationStack(stage, workspace)
        stack.export_stack()
        stack.preview(refresh=True)

    run_concurrently(STAGES, first if work == "first" else same)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
