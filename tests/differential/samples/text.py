BY_TYPE = {
    "string": ["null", '""', '"a"', '"Ab c"', '" a,b,,c "', '"12"', '"\\u00e9\\u00df"', '"x\\ud83c\\udf0dy"'],
    "char": ["'a'", "'Z'", "','", "' '", "'7'", "'\\u00e9'"],
    "Guid": ["Guid.Empty", 'new Guid("f9168c5e-ceb2-4faa-b6bf-329bf39fa1e4")'],
}

BY_PARAMETER = {
    (r"\b(string|StringBuilder)[.(]", "count|length|totalWidth|startIndex|index[AB]?|capacity|repeatCount"): [
        *("0", "1", "2", "3", "5", "-1")
    ],
}

EXCLUDED = {}
