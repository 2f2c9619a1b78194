import random

import pytest

from support.recorder import Upstream


@pytest.fixture
def upstream():
    with Upstream() as upstream:
        yield upstream


@pytest.fixture
def noise():
    """noise(size) gives bytes in which a misplaced piece would show."""
    pattern = random.Random(3).randbytes(1_000_003)
    return lambda size: (pattern * (size // len(pattern) + 1))[:size]
