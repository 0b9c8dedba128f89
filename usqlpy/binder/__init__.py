"""Bind a parsed script: syntax tree in, typed plan out.

Afterwards every name is resolved, every call has one overload and every implicit conversion is an explicit node, so
later phases never check types. A statement that fails is reported once; statements that read its rowset stay quiet.

Start at `statements`. `queries` binds rowsets and `csharp` binds values; each of their modules registers its rules
with `dispatch`, and whatever has no rule is refused by name.
"""

from usqlpy.binder import external, foreach, outputs  # noqa: F401
from usqlpy.binder.catalog import definitions, routines, tables  # noqa: F401
from usqlpy.binder.catalog.routines import bind_body
from usqlpy.binder.csharp import creation, linq, predicates  # noqa: F401
from usqlpy.binder.queries import extract, for_json, reshaping, sampling, select, sets  # noqa: F401
from usqlpy.binder.scopes import Job
from usqlpy.binder.statements import bind_script
from usqlpy.binder.surroundings import Surroundings
from usqlpy.binder.user_code import assemblies, compiled  # noqa: F401

__all__ = ["Job", "Surroundings", "bind_body", "bind_script"]
