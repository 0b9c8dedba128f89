"""Mutated input gives a diagnostic or a correct run: never a traceback, a hang or the engine's own error.

python -m tests.fuzz --seconds 300          # every target, from a random seed
python -m tests.fuzz tokens --seed 1234     # one trial again
"""
