"""A few trials of each target, always from the same seeds."""

import signal

import pytest

from tests.fuzz.targets import TARGETS
from tests.fuzz.trials import attempt

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="a hang could not be stopped")


@pytest.mark.parametrize("name", TARGETS)
def test_no_mutant_gives_a_traceback_a_hang_or_an_engines_error(name, tmp_path):
    accepted = 0
    for seed in range({"tokens": 50, "subtrees": 50, "descendants": 3}.get(name, 20)):
        (folder := tmp_path / str(seed)).mkdir()
        accepted += attempt(TARGETS[name], seed, folder)
    assert accepted, "every mutant was refused, so nothing past the first check was tried"
