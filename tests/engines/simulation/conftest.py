import numba
import pytest


@pytest.fixture
def bounds_checked(monkeypatch):
    """Compile kernels in which an index outside any vector or array raises an IndexError."""
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    numba.config.reload_config()
    yield
    monkeypatch.undo()
    numba.config.reload_config()
