import numpy as np
import pytest

from models import Block, block, exact


@pytest.fixture(scope="session")
def beam() -> Block:
    return block(16, 4, 4)


@pytest.fixture(scope="session")
def sag(beam: Block) -> np.ndarray:
    return exact(beam.K, beam.f)
