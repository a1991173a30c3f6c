"""How Argo's pods and users' own objects are told from the platform's."""

# Argo's controller puts it on every pod and claim that it makes, and a workflow cannot remove it.
WORKFLOW_LABEL = "workflows.argoproj.io/workflow"
# A workflow may use the Secrets, ConfigMaps and claims whose names start with this.
OWN_PREFIX = "workflow-"


def workflows_namespace(namespace: str) -> str:
    """Return the namespace in which a platform's workflows run, from release 2027.1 on."""
    return f"{namespace[:53]}-workflows"
