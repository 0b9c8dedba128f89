BY_TYPE = {
    "DateTime": [
        "DateTime.MinValue",
        "DateTime.MaxValue",
        "new DateTime(2020, 2, 29)",
        "new DateTime(1969, 12, 31, 23, 59, 59, DateTimeKind.Utc)",
        "new DateTime(637504311671234567, DateTimeKind.Local)",
    ],
    "TimeSpan": ["TimeSpan.Zero", "new TimeSpan(1, 2, 3, 4, 5)", "new TimeSpan(-1)", "TimeSpan.MaxValue"],
}

BY_PARAMETER = {}

EXCLUDED = {r"\.(Now|UtcNow|Today)$": "it reads the clock"}
