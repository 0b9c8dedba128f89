"""Functions, extractors, outputters and operators written in Python, and all that their authors import.

`registry` and `code_behind` find them by name, and `outlines` reads their source without running it. `annotations`
gives them C# types, for `constructors` and `functions`. `values` turns what they are given into ordinary Python, and
`guards` stands between them and the engine. `extension` is the service's own way to run Python, on pandas.
"""

from usqlpy.formats import Extractor, Input, Outputter, Row
from usqlpy.formats.operators import Applier, Combiner, Processor, Record, Reducer
from usqlpy.plan.types import Column
from usqlpy.plugins.annotations import Byte, Char, Long, Short, Single
from usqlpy.plugins.functions import Aggregator
from usqlpy.plugins.registry import Plugins

__all__ = [
    "Aggregator",
    "Applier",
    "Byte",
    "Char",
    "Column",
    "Combiner",
    "Extractor",
    "Input",
    "Long",
    "Outputter",
    "Plugins",
    "Processor",
    "Record",
    "Reducer",
    "Row",
    "Short",
    "Single",
]
