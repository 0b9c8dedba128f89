"""The assemblies that usqlpy stands in for."""

_BUILT_IN = (
    "newtonsoft.json",
    "microsoft.analytics.samples.formats",
    "avro",
    "log4net",
    "microsoft.hadoop.avro",
    "extpython",
)
_RETIRED = (
    "extr",
    "facesdk",
    "imagecommon",
    "imageemotion",
    "imageocr",
    "imagetagging",
    "textcommon",
    "textkeyphrase",
    "textsentiment",
)


def is_built_in_assembly(name: str) -> bool:
    """Whether it is the Python extension, or the formats library or deployed with that. These need no file and are never stored."""
    return name.lower() in _BUILT_IN


def is_retired_assembly(name: str) -> bool:
    """Whether it is the R extension or a cognitive library, which only the service had."""
    return name.lower() in _RETIRED
