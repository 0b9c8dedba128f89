"""Numbers, their formats and their texts."""

# ruff: noqa: SIM905

import re

from usqlpy.plan.types import INTEGRAL_RANGES


def _texts(*texts):
    return ["null", *(f'"{text}"' for text in texts)]


_NUMBER = "(s?byte|u?short|u?int|u?long|float|double|decimal)"
_RANGES = {type.name: values for type, values in INTEGRAL_RANGES.items()}
_SPECIAL = ["NaN", "PositiveInfinity", "NegativeInfinity", "MaxValue", "Epsilon"]

BY_TYPE = {
    "sbyte": ["0", "1", "-1", "127", "-128"],
    "byte": ["0", "1", "65", "128", "255"],
    "short": ["0", "1", "-1", "300", "32767", "-32768"],
    "ushort": ["0", "1", "300", "65535"],
    "int": ["0", "1", "-1", "2", "7", "-7", "33", "1000", "65536", "int.MaxValue", "int.MinValue"],
    "uint": ["0", "1", "7", "2147483648", "uint.MaxValue"],
    "long": ["0", "1", "-1", "7", "4294967297", "9007199254740993", "long.MaxValue", "long.MinValue"],
    "ulong": ["0", "1", "7", "9223372036854775808", "ulong.MaxValue"],
    "float": [*"0f 1f 0.1f 0.01f -2.5f 255.5f 1234.5678f 16777216f".split(), *(f"float.{each}" for each in _SPECIAL)],
    "double": [
        *"0d 1d -1d 0.1 2.5 -3.5 -0.4 2.675 1e15 1e-7 0.30000000000000004 2147483647.5 -3e9 1e19".split(),
        *(f"double.{each}" for each in _SPECIAL),
    ],
    "decimal": [
        # mcs drops the scale of a constant zero in an array.
        'decimal.Parse("0.00")',
        *"0m 1m 3m 1.10m -2.5m -0.75m 255.5m 12345.6789m 5000000000m 0.0000000000000000000000000001m".split(),
        *"0.3333333333333333333333333333m decimal.MaxValue decimal.MinValue".split(),
    ],
}

_NUMERALS = _texts(
    *"0 -0 7 -7 +007 128 255 -129 65536 2147483648 -9223372036854775808 18446744073709551616 1.0 -1.50 .5 5.".split(),
    *"1,234.5 1e3 1E-2 1e400 (56) 56- $7 ff 0x10 1_0 NaN -Infinity 0.12345678901234567890123456785".split(),
    *("", " 42 ", "- 1", "1\\0"),
)
_TRUTHS = _texts("true", "False", "TRUE", " tRue ", "false\\0", "1", "")

BY_PARAMETER = {
    (rf"string {_NUMBER}\.ToString", "format"): _texts(
        *"C c0 D D5 E e2 E16 F F0 F3 G G3 g17 N N0 P P1 R X x4 Q 000 0.00 0.## #.## #,##0.0 0,, 0.0% 0.0E+00".split(),
        *("", "0.0;(0.0);zero", "'#'0\\\\%", "(###) ###-####"),
    ),
    (rf" {_NUMBER}\.(Try)?Parse", "s"): _NUMERALS,
    (r"bool\.(Try)?Parse|Convert\.ToBoolean\(string", "value"): _TRUTHS,
    (r"int fromBase", "value"): _texts(
        "", *"0 101 -101 +7 ff 0xFF 0x 80 8000 ffffffff 2147483648 100000000 1z".split()
    ),
    (rf"{_NUMBER} Convert\.\w+\(string", "value"): _NUMERALS,
    (r"Convert\.", "(to|from)Base"): ["2", "8", "10", "16", "16", "3"],
    (r"\.Round\(", "digits|decimals"): ["0", "1", "2", "2", "15", "16", "28", "29", "-1"],
    (r"new decimal", "bits"): ["null", "new[] {1}", "new[] {1, 0, 0, 1}", "decimal.GetBits(-12345678901.50m)"],
    (r"new decimal", "scale"): ["0", "2", "28", "29"],
    (r"BitConverter\.To\w+\(byte", "value"): ["null", "new byte[0]", "new byte[] {1, 0, 200, 65, 9, 8, 7, 64, 192}"],
    (r"BitConverter\.", "startIndex|length"): ["0", "0", "1", "2", "8", "9", "-1"],
}

EXCLUDED = {}


def is_unfair(signature, arguments, theirs):
    # .NET Framework gives NaN for these, where Mono gives what C does.
    if "Math.Atan2" in signature:
        return all("Infinity" in each for each in arguments)
    if "Math.Pow" in signature:
        return theirs == "bits 3ff0000000000000" and bool(re.search(r"NaN|-1d.*Infinity", " ".join(arguments)))
    # C# leaves a cast that is out of range to the processor. The service ran on x64, and Mono may not.
    cast = re.fullmatch(r"explicit operator (\w+)\((?:float|double) value\)", signature)
    if not cast or cast[1] not in _RANGES:
        return False
    literal = re.fullmatch(r"\(\(\w+\)\((-?[\d.e-]+)[fd]?\)\)", arguments[0])
    return not literal or int(float(literal[1])) not in _RANGES[cast[1]]
