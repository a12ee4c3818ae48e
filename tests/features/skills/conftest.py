from tests.setup.conftest import user

__all__ = ["user"]
