"""CREATE and REFERENCE ASSEMBLY."""

from usqlpy.binder.dispatch import statement_rule
from usqlpy.binder.scopes import Script
from usqlpy.diagnostics import unsupported
from usqlpy.formats.assemblies import is_built_in_assembly
from usqlpy.syntax import ast


@statement_rule.register
def _(node: ast.CreateAssembly, script: Script) -> None:
    _require_built_in(node.name, script)


@statement_rule.register
def _(node: ast.ReferenceAssembly, script: Script) -> None:
    if not node.is_system:
        _require_built_in(node.name, script)


def _require_built_in(name: ast.ObjectName | ast.Expression, script: Script) -> None:
    if not (isinstance(name, ast.ObjectName) and is_built_in_assembly(name.name.text)):
        script.job.lacks_assembly = True
        raise unsupported(f"user assemblies such as {name.span.text}", name.span)


@statement_rule.register
def _(node: ast.ExportAssembly, script: Script) -> None:
    if not node.is_system:
        _require_built_in(node.name, script)
