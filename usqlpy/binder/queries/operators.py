"""The expression after USING."""

from usqlpy.binder.dispatch import bind_expression
from usqlpy.binder.scopes import Scope
from usqlpy.binder.variables import constant_value
from usqlpy.diagnostics import Code, fault
from usqlpy.dotnet import library
from usqlpy.syntax import ast

_EXAMPLES = {"IExtractor": "Extractors.Csv()", "IOutputter": "Outputters.Csv()"}


def bind_operator(node: ast.Expression, interface: str, scope: Scope) -> object:
    """The extractor, outputter or applier that `node` makes."""
    value = bind_expression(node, scope)
    noun = interface[1:].lower()
    instance = constant_value(value, node.span, f"the {noun}")
    if instance is None or interface not in (base.name for base in library.lineage(value.type)):
        cure = f"write one such as `{_EXAMPLES[interface]}`" if interface in _EXAMPLES else ""
        raise fault(Code.TYPE_MISMATCH, f"this is no {noun}", node.span, label=f"of type `{value.type}`", help=cure)
    return instance
