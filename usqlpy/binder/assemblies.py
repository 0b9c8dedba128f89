"""CREATE and REFERENCE ASSEMBLY."""

from usqlpy.binder.dispatch import statement_rule
from usqlpy.binder.scopes import Script
from usqlpy.diagnostics import unsupported
from usqlpy.syntax import ast

BUILT_IN = ("newtonsoft.json", "microsoft.analytics.samples.formats", "avro", "log4net")
"""The formats library and what it was deployed with. usqlpy has its own, so these need no file."""


@statement_rule.register
def _(node: ast.CreateAssembly, script: Script) -> None:
    _require_built_in(node.name, script)


@statement_rule.register
def _(node: ast.ReferenceAssembly, script: Script) -> None:
    if not node.is_system:
        _require_built_in(node.name, script)


def _require_built_in(name: ast.ObjectName | ast.Expression, script: Script) -> None:
    if not (isinstance(name, ast.ObjectName) and name.name.text.lower() in BUILT_IN):
        script.job.lacks_assembly = True
        raise unsupported(f"user assemblies such as {name.span.text}", name.span)
