"""Scripts, and the statements that name things or choose what is compiled."""

from collections.abc import Iterable
from dataclasses import replace

from usqlpy.binder.csharp.lambdas import bind_as
from usqlpy.binder.csharp.operators import bind_condition
from usqlpy.binder.csharp.type_names import resolve_dotted, resolve_type, with_arguments
from usqlpy.binder.dispatch import bind_expression, bind_query, statement_rule
from usqlpy.binder.files import constant_text
from usqlpy.binder.scopes import FailedVariable, Job, Namespace, Rowset, ScalarVariable, Scope, Script
from usqlpy.binder.variables import constant_value, parameter_value, require_new_name
from usqlpy.diagnostics import Code, Diagnostic, UsqlError, fault, unsupported
from usqlpy.dotnet import library
from usqlpy.plan.actions import Plan
from usqlpy.plan.scalars import Constant
from usqlpy.plan.types import NULL, VOID, Type
from usqlpy.syntax import ast

_SETTABLE = ("@@FeaturePreviews", "@@InternalDebug", "@@Diagnostics")


def bind_script(script: ast.Script, job: Job) -> Plan:
    """The plan, which is fit to run only if `job.diagnostics` then holds nothing but warnings."""
    library.load("usqlpy.formats")
    if not script.statements:
        job.diagnostics.append(Diagnostic(Code.SYNTAX, "the script has no statements", script.span))
    state = Script(job)
    # These act on the whole script, wherever they stand.
    for statement in script.statements:
        if isinstance(statement, ast.SetVariable):
            _note_switches(statement, job)
    bind_statements(script.statements, state)
    if not job.failures:
        job.diagnostics.extend(_unused(rowset) for rowset in job.rowsets if not rowset.is_used)
    return Plan(tuple(job.outputs))


def bind_statements(statements: Iterable[ast.Statement], script: Script) -> None:
    for statement in statements:
        before = script.job.failures
        with script.job.recovering():
            statement_rule(statement, script)
        if script.job.failures > before and not isinstance(statement, ast.If):
            _give_up_on([statement], script)


def _give_up_on(statements: Iterable[ast.Statement], script: Script) -> None:
    """Mark the variables that `statements` would have given, so that their uses raise no further errors."""
    for statement in statements:
        names = statement.names if isinstance(statement, ast.AssignRowset) else [getattr(statement, "name", None)]
        for name in names:
            identifier = name.name if isinstance(name, ast.ObjectName) else name
            if isinstance(identifier, ast.Identifier) and not isinstance(statement, ast.SetVariable):
                script.variables[identifier.text] = FailedVariable(identifier)
        if isinstance(statement, ast.If):
            _give_up_on([each for _, body in statement.branches for each in body] + [*statement.otherwise], script)


def _unused(rowset: Rowset) -> Diagnostic:
    message = f"rowset `{rowset.name.text}` is never used, so it is not computed"
    return Diagnostic(Code.UNUSED_ROWSET, message, rowset.name.span, help="OUTPUT it, or remove it")


def _note_switches(statement: ast.SetVariable, job: Job) -> None:
    if isinstance(statement.value, ast.Literal) and isinstance(statement.value.value, str):
        for switch in "".join(statement.value.value.split()).lower().split(","):
            if switch == "emptystringasnullwhenquoting:on":
                job.diagnostics.extend(
                    unsupported("the switch EmptyStringAsNullWhenQuoting", statement.span).diagnostics
                )


@statement_rule.register
def _(node: ast.SetVariable, script: Script) -> None:
    name = node.name.text
    if not name.startswith("@@"):
        cure = "DECLARE a new variable; only system variables such as `@@FeaturePreviews` are SET"
        raise fault(Code.MISPLACED, f"`{name}` cannot be changed once it is declared", node.name.span, help=cure)
    if name.lower() not in map(str.lower, _SETTABLE):
        cure = f"those that can be set are {', '.join(_SETTABLE)}"
        raise fault(Code.UNKNOWN_VARIABLE, f"`{name}` is not a system variable that can be set", node.span, help=cure)
    constant_value(bind_expression(node.value, Scope(script)), node.value.span, "a setting")


@statement_rule.register
def _(node: ast.Declare, script: Script) -> None:
    name = node.name
    if name.text.startswith("@@"):
        raise fault(Code.MISPLACED, "a system variable cannot be declared", name.span, help="write one `@`")
    if node.modifier == "EXTERNAL" and isinstance(script.variables.get(name.text), ScalarVariable):
        return
    require_new_name(name, script)
    scope = Scope(script, local_prefix=name.text)
    value = (
        bind_as(node.value, resolve_type(node.type, script), scope) if node.type else bind_expression(node.value, scope)
    )
    if value.type in (NULL, VOID):
        raise fault(Code.TYPE_MISMATCH, f"`{name.text}` needs a type", name.span, help=f"write `{name.text} string`")
    if (supplied := script.job.parameters.get(name.text[1:])) is not None:
        if node.modifier != "EXTERNAL":
            cure = "make it `DECLARE EXTERNAL`, whose value is only a default"
            raise fault(
                Code.USAGE, f"`{name.text}` is fixed by the script, so it is no parameter", name.span, help=cure
            )
        value = parameter_value(name, supplied, value.type)
    if node.modifier == "CONST":
        constant_value(value, node.value.span, "a CONST")
    value = replace(value, is_literal=False) if isinstance(value, Constant) else value
    script.variables[name.text] = ScalarVariable(name, value)


@statement_rule.register
def _(node: ast.AssignRowset, script: Script) -> None:
    if len(node.names) > 1 and not isinstance(node.query, ast.FunctionCall):
        raise fault(Code.MISPLACED, "only a function can give several rowsets", node.query.span)
    relation = bind_query(node.query, script)
    (name,) = node.names
    require_new_name(name, script, may_replace=Rowset)
    script.variables[name.text] = rowset = Rowset(name, relation)
    script.job.rowsets.append(rowset)


@statement_rule.register
def _(node: ast.Using, script: Script) -> None:
    dotted = ".".join(part.text for part in node.target.parts)
    if node.alias is None:
        script.namespaces.append(dotted)
        return
    try:
        target: Namespace | Type = resolve_dotted(node.target, script)
    except UsqlError:
        # It may be a real name that we lack, which matters only if the alias is used.
        target = Namespace(dotted)
    if isinstance(target, Type) and node.target.arguments:
        target = with_arguments(target, node.target.arguments, node.target, script)
    script.aliases[node.alias.text] = target


@statement_rule.register
def _(node: ast.If, script: Script) -> None:
    chosen = None
    with script.job.recovering():
        holds = (
            body
            for condition, body in node.branches
            if constant_value(bind_condition(condition, Scope(script)), condition.span, "the condition of IF")
        )
        chosen = next(holds, node.otherwise)
    if chosen is None:
        _give_up_on([node], script)
    else:
        bind_statements(chosen, script)


@statement_rule.register
def _(node: ast.Raise, script: Script) -> None:
    message = constant_text(node.message, Scope(script), "the text of RAISE")
    if node.is_error:
        raise fault(Code.RAISED_ERROR, message, node.span)
    script.job.diagnostics.append(Diagnostic(Code.RAISED_WARNING, message, node.span))
