"""Extractors, outputters and the other user-defined operators. `interface` and `operators` say what they are.

A script makes one by calling a member that is declared as the .NET library's are, and whose body returns it.
"""

from usqlpy.dotnet.declare import declare_class
from usqlpy.formats.interface import Extractor, Input, NativeFormat, NativeMismatch, Outputter, Row

__all__ = ["Extractor", "Input", "NativeFormat", "NativeMismatch", "Outputter", "Row"]

for _interface in ("IExtractor", "IOutputter", "IProcessor", "IReducer", "IApplier", "ICombiner"):
    declare_class(f"Microsoft.Analytics.Interfaces.{_interface}")
