"""The values that expressions are tried on, as C# text. Each topic's module has three tables:

BY_TYPE       from a type, as `str(Type)` gives it, to its edge values
BY_PARAMETER  from (a regex on the signature, a regex on the parameter's name) to the values for that parameter, the
              receiver being called "this"; the first that fits wins
EXCLUDED      from a regex on the signature to the reason why Mono cannot be the judge of it

A module may also define `is_unfair(signature, arguments, theirs)`, to drop one row of C# texts on which Mono, whose
outcome was `theirs`, is known to differ from .NET Framework.
"""

import re

from tests.differential.samples import core, dates, numbers, text

_TOPICS = (dates, numbers, text, core)

BY_TYPE = {name: values for topic in reversed(_TOPICS) for name, values in topic.BY_TYPE.items()}


def for_parameter(signature, name):
    for topic in _TOPICS:
        for (member, parameter), values in topic.BY_PARAMETER.items():
            if re.search(member, signature) and re.fullmatch(parameter, name):
                return values
    return None


def is_excluded(signature):
    return any(re.search(pattern, signature) for topic in _TOPICS for pattern in topic.EXCLUDED)


def is_unfair(signature, arguments, theirs):
    return any(topic.is_unfair(signature, arguments, theirs) for topic in _TOPICS if hasattr(topic, "is_unfair"))
