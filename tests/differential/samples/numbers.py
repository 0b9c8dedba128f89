BY_TYPE = {
    "sbyte": ["0", "1", "-1", "127", "-128"],
    "byte": ["0", "1", "65", "128", "255"],
    "short": ["0", "1", "-1", "300", "32767", "-32768"],
    "ushort": ["0", "1", "300", "65535"],
    "int": ["0", "1", "-1", "2", "7", "-7", "33", "1000", "65536", "int.MaxValue", "int.MinValue"],
    "uint": ["0", "1", "7", "2147483648", "uint.MaxValue"],
    "long": ["0", "1", "-1", "7", "4294967297", "9007199254740993", "long.MaxValue", "long.MinValue"],
    "ulong": ["0", "1", "7", "9223372036854775808", "ulong.MaxValue"],
    "float": ["0f", "1f", "0.1f", "-2.5f", "16777216f", "float.MaxValue", "float.NaN", "float.PositiveInfinity"],
    "double": [
        "0d",
        "1d",
        "0.1",
        "2.5",
        "-3.5",
        "1e15",
        "1e-7",
        "double.MaxValue",
        "double.NaN",
        "double.NegativeInfinity",
    ],
    "decimal": ["0m", "1m", "1.10m", "-2.5m", "0.0000000000000000000000000001m", "12345.6789m", "decimal.MaxValue"],
}

BY_PARAMETER = {}

EXCLUDED = {}
