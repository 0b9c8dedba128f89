"""The expression after USING."""

from usqlpy.binder.csharp.invocations import bind_arguments
from usqlpy.binder.csharp.members import no_overload
from usqlpy.binder.csharp.overloads import Candidate, best_match
from usqlpy.binder.csharp.type_names import resolve_type
from usqlpy.binder.dispatch import bind_expression
from usqlpy.binder.scopes import AlreadyReported, Scope
from usqlpy.binder.user_code.compiled import is_compiled
from usqlpy.binder.variables import constant_value
from usqlpy.diagnostics import Code, UsqlError, fault, located
from usqlpy.dotnet import library
from usqlpy.plan.scalars import Scalar
from usqlpy.syntax import ast

_EXAMPLES = {"IExtractor": "Extractors.Csv()", "IOutputter": "Outputters.Csv()"}


def bind_operator(node: ast.Expression, interface: str, scope: Scope) -> object:
    """The extractor, outputter or other operator that `node` makes; None if that would run code, and none may be."""
    job, noun = scope.script.job, interface[1:].lower()
    if name := _plugin_name(node, scope):
        if not job.may_run():
            return None
        value = _plugin(name, node, scope)
    else:
        value = bind_expression(node, scope)
    if interface not in (base.name for base in library.lineage(value.type)):
        cure = f"write one such as `{_EXAMPLES[interface]}`" if interface in _EXAMPLES else ""
        raise fault(Code.TYPE_MISMATCH, f"this is no {noun}", node.span, label=f"of type `{value.type}`", help=cure)
    if is_compiled(value) and not job.may_run():
        return None
    if (instance := constant_value(value, node.span, f"the {noun}")) is None:
        raise fault(Code.TYPE_MISMATCH, f"the {noun} is null", node.span)
    return instance


def _plugin_name(node: ast.Expression, scope: Scope) -> str | None:
    """The plug-in that `new Name(...)` means, if the library has no such type."""
    if not (isinstance(node, ast.NewObject) and isinstance(node.type, ast.NamedType)):
        return None
    try:
        resolve_type(node.type, scope.script)
    except (UsqlError, AlreadyReported):
        dotted = ".".join(part.text for part in node.type.parts)
        names = [dotted, *(f"{namespace}.{dotted}" for namespace in scope.script.namespaces)]
        return next(filter(scope.script.job.surroundings.plugins.knows, names), None)
    return None


def _plugin(name: str, node: ast.Expression, scope: Scope) -> Scalar:
    assert isinstance(node, ast.NewObject)
    arguments = bind_arguments(node.arguments, scope)
    with located(node.span):
        constructor = scope.script.job.surroundings.plugins.find(name)
        assert constructor
        candidates = [Candidate(constructor, {})]
        if (match := best_match(candidates, arguments, node.span)) is None:
            raise no_overload(f"`new {name}`", candidates, arguments, node.type.span)
        return match.call([], node.span)
