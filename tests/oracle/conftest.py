import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "docs" / "examples"


@pytest.fixture(scope="session")
def plain(examples):
    """The NumPy example's functions."""
    return SimpleNamespace(**runpy.run_path(str(examples / "numpy_implementation.py")))
