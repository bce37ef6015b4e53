import pytest


@pytest.fixture(autouse=True)
def anyio_backend():
    """With it, anyio's plugin runs the async tests."""
    return "asyncio"
