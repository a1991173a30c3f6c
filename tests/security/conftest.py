from tests.components.conftest import declare

__all__ = ["declare"]
