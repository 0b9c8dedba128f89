"""Extractors and outputters. `interface` says what they are.

A script makes one by calling a member that is declared as the .NET library's are, and whose body returns it.
"""

from usqlpy.dotnet.declare import declare_class
from usqlpy.formats.interface import Extractor, Input, NativeFormat, NativeMismatch, Outputter, Row

__all__ = ["Extractor", "Input", "NativeFormat", "NativeMismatch", "Outputter", "Row"]

declare_class("Microsoft.Analytics.Interfaces.IExtractor")
declare_class("Microsoft.Analytics.Interfaces.IOutputter")
