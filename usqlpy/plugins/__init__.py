"""Extractors, outputters and operators written in Python, and all that their authors import.

`registry` finds a class by name, `constructors` gives it a C# signature, `values` turns what it is given into ordinary
Python, and `guards` stands between it and the engine.
"""

from usqlpy.formats import Extractor, Input, Outputter, Row
from usqlpy.formats.operators import Applier, Combiner, Processor, Record, Reducer
from usqlpy.plan.types import Column
from usqlpy.plugins.registry import Plugins

__all__ = [
    "Applier",
    "Column",
    "Combiner",
    "Extractor",
    "Input",
    "Outputter",
    "Plugins",
    "Processor",
    "Record",
    "Reducer",
    "Row",
]
