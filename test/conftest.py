import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """The optional folder of real recordings (`data/`) and golden numbers (`tr3d-reference/`)."""
    if not os.environ.get("INDOOR3D_TEST_DATA"):
        pytest.skip("INDOOR3D_TEST_DATA is not set")
    return Path(os.environ["INDOOR3D_TEST_DATA"]).resolve()
