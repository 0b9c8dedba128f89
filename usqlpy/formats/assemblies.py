"""The assemblies that usqlpy stands in for."""

_BUILT_IN = ("newtonsoft.json", "microsoft.analytics.samples.formats", "avro", "log4net", "microsoft.hadoop.avro")


def is_built_in_assembly(name: str) -> bool:
    """Whether it is the formats library or was deployed with it. These need no file and are never stored."""
    return name.lower() in _BUILT_IN
