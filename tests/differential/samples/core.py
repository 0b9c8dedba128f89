import re

SMALL = ["0", "1", "2", "3", "5", "-1"]

BY_TYPE = {
    "bool": ["true", "false"],
    "object": ["null", "1", "2.5", "1.50m", '"7"', '"x"', "true", "'c'", "7L", "new DateTime(2020, 2, 29)"],
    "CultureInfo": ["CultureInfo.InvariantCulture", 'new CultureInfo("en-US")'],
    "IFormatProvider": ["null", "CultureInfo.InvariantCulture", 'new CultureInfo("en-US")'],
    "NumberFormatInfo": ["NumberFormatInfo.InvariantInfo"],
    "DateTimeFormatInfo": ["DateTimeFormatInfo.InvariantInfo", "CultureInfo.CurrentCulture.DateTimeFormat"],
    "IEqualityComparer<string>": ["null", "StringComparer.OrdinalIgnoreCase", "StringComparer.Ordinal"],
    "IComparer<string>": ["null", "StringComparer.OrdinalIgnoreCase", "StringComparer.Ordinal"],
}

BY_PARAMETER = {
    (r"string\.Format", "format"): [
        *('"{0}"', '"{1}-{0}"', '"[{0,6}|{0,-6}]"', '"{{{0}}}"', '"{0:N1} {1:0.0}"', '"{0:yyyy}"', '"{2}"'),
        *('"{"', '"}"', '"{0"', '"{a}"', '"{0 ,3}"', '""', "null"),
    ],
    (r"CultureInfo\b.*\(string name", "name"): ['"en-US"', '"EN-us"', '""', "null"],
    (r"string\.Join|Enumerable\.|List<|\[\]\.|Array\.", "count|index|startIndex"): SMALL,
}

EXCLUDED = {
    r"\.Invoke\(": "it is reached through lambdas",
    r"RuntimeType": "it stands for System.Type under another name",
    r"object\.(ToString|Equals)": "it is reached through every other type",
}


def is_unfair(signature, arguments, theirs):
    # Mono's LINQ is that of .NET Core, which skips calls of a lambda that .NET Framework makes.
    skips_calls = re.search(r"Enumerable\.(Last|Single|Count|Skip|ElementAt|Take|Join|GroupJoin)", signature)
    # .NET Framework's Join gives up if the first object is null.
    if re.search(r"string\.Join.*object\[\]", signature) and re.search(r"null\)*$|\{\(+object\)\(null", arguments[-1]):
        return True
    # mcs miscompiles some comparisons of a nullable struct with null.
    return theirs == "!InvalidProgramException" or bool(
        skips_calls and any(".Length > 1" in each for each in arguments)
    )
