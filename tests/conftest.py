import json
import os

# Two test processes on two cores gain nothing from threaded BLAS.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from pacmdp.checking.search import seed_decides_everything
from pacmdp.cli.app import build

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _repeatable_generation():
    with seed_decides_everything():
        yield


@pytest.fixture
def cli():
    """Run the command in this process."""
    return lambda *arguments: CliRunner().invoke(build(), [str(a) for a in arguments], catch_exceptions=False)


@pytest.fixture
def write_json(tmp_path):
    def write(document, name="problem.json"):
        path = tmp_path / name
        path.write_text(json.dumps(document.to_json() if hasattr(document, "to_json") else document))
        return path

    return write
