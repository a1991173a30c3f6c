"""Settings for every user's server. Those from the config are in jupyter_server_config.json."""
# ruff: noqa: F821

import os
from importlib.util import find_spec

c.ServerApp.allow_unauthenticated_access = False
c.ContentsManager.allow_hidden = True
c.FileContentsManager.allow_hidden = True

# Without both tokens, Argo cannot run this user's notebook jobs, so the server runs them itself.
if {"ARGO_TOKEN", "CONDA_STORE_TOKEN"} <= os.environ.keys() and find_spec("argo_jupyter_scheduler"):
    from argo_jupyter_scheduler import executor, scheduler

    scheduler.ArgoScheduler.use_conda_store_env = True
    c.SchedulerApp.scheduler_class = scheduler.ArgoScheduler
    c.Scheduler.execution_manager_class = executor.ArgoExecutor
