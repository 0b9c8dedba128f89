"""Turn a U-SQL expression into plain C#, keeping the user's own text wherever C# reads it the same.

Columns and variables become parameters, and so does whatever only U-SQL has, such as an aggregate or LIKE.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace

from usqlpy.binder.dispatch import bind_expression
from usqlpy.binder.files import is_file_function
from usqlpy.binder.scopes import CSharpVariable, ScalarVariable, Scope
from usqlpy.binder.variables import lookup_variable
from usqlpy.diagnostics import Span, unsupported
from usqlpy.dotnet import library
from usqlpy.plan.scalars import Scalar
from usqlpy.plan.stored import stored_as
from usqlpy.syntax import ast

_SQL_ONLY = (ast.BuiltinCall, ast.Like, ast.InList, ast.Between, ast.Case, ast.IsNull, ast.Subquery)
_SQL_TYPES = {"SQL.ARRAY": "SqlArray", "SQL.MAP": "SqlMap"}
_WORD = re.compile(
    r"""@"(?:[^"]|"")*"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)+'|//.*|(?<![.\w])(@?\w+|SQL\.(?:ARRAY|MAP))(?!\w|\.(?:ARRAY|MAP))"""
)


@dataclass
class Translation:
    scope: Scope
    parameters: dict[Scalar, str] = field(default_factory=dict)
    declarations: dict[str, tuple[str | None, str, str]] = field(default_factory=dict)
    """The variables whose values exist only in C#, each after those that it uses."""

    def text(self, node: ast.Node) -> str:
        # A key that is the whole expression is compiled as it was for GROUP BY, and so is found equal to it.
        self.scope = replace(self.scope, group_keys=self.scope.group_keys - {"".join(node.span.text.split())})
        return self._text(node, frozenset(_declared_names(node)))

    def _text(self, node: ast.Node, own: frozenset[str]) -> str:
        if isinstance(node, ast.Expression) and (whole := self._replacement(node, own)) is not None:
            return whole
        match node:
            case ast.Identifier():
                return f"@{node.text}" if node.span.text.startswith("[") else node.span.text
            case ast.NamedType() if (name := ".".join(part.text for part in node.parts)) in _SQL_TYPES:
                return f"{_SQL_TYPES[name]}<{', '.join(self._text(each, own) for each in node.arguments)}>"
            case ast.Literal(type="null"):
                return "null"
            case ast.CSharp():
                return f"({node.operand.span.text})"
            case ast.Binary():
                return f"({self._text(node.left, own)} {node.operator} {self._text(node.right, own)})"
            case ast.Unary():
                return f"({node.operator} {self._text(node.operand, own)})"
            case ast.OtherStatement():
                return _WORD.sub(lambda word: self._word(word, node.span, own), node.span.text)
        return self._spliced(node, own)

    def _spliced(self, node: ast.Node, own: frozenset[str]) -> str:
        source, position, pieces = node.span.source.text, node.span.start, []
        for child in sorted(_children(node), key=lambda each: each.span.start):
            if child.span.start >= position:
                pieces += [source[position : child.span.start], self._text(child, own)]
                position = child.span.end
        return "".join(pieces) + source[position : node.span.end]

    def _replacement(self, node: ast.Expression, own: frozenset[str]) -> str | None:
        """The name of the parameter or variable that stands for all of `node`, if one does."""
        row = self.scope.row
        target = node.target if isinstance(node, ast.MemberAccess) else None
        if isinstance(node, ast.MemberAccess) and isinstance(target, ast.Name | ast.Variable):
            name = target.identifier.text
            if name not in own and (name.startswith("@@") or (row and row.find(node.member.text, name))):
                return self._parameter(node)
        if isinstance(node, ast.Variable):
            return self._variable(node)
        uses_own = any(isinstance(each, ast.Name) and each.identifier.text in own for each in ast.walk(node))
        if isinstance(node, _SQL_ONLY) and uses_own:
            raise unsupported("U-SQL's own operators on a lambda's variable, in C# that has to be compiled", node.span)
        is_column = isinstance(node, ast.Name) and row and row.find(node.identifier.text) and not node.is_global
        is_key = "".join(node.span.text.split()) in self.scope.group_keys
        is_ours = is_column or is_key or is_ours_alone(node, self.scope)
        return self._parameter(node) if is_ours and not uses_own else None

    def _parameter(self, node: ast.Expression) -> str:
        value = bind_expression(node, self.scope)
        if stored_as(value.type) is None:
            raise unsupported(f"passing a `{value.type}` to C# that has to be compiled", node.span)
        return self.parameters.setdefault(value, f"__{len(self.parameters)}")

    def _variable(self, node: ast.Variable) -> str:
        variable = lookup_variable(node, self.scope.script)
        if not isinstance(variable, CSharpVariable | ScalarVariable) or variable.definition is None:
            return self._parameter(node)
        type, value, script = variable.definition
        name = f"__{variable.name.text[1:]}_{value.span.start}"
        if name not in self.declarations:
            inner = Translation(Scope(script), self.parameters, self.declarations)
            self.declarations[name] = (inner.text(type) if type else None, name, inner.text(value))
        return name

    def _word(self, word: re.Match[str], within: Span, own: frozenset[str]) -> str:
        """A word of a statement that has no tree."""
        if not word[1] or word[1] in _SQL_TYPES:
            return _SQL_TYPES.get(word[1], word[0])
        span = Span(within.source, within.start + word.start(), within.start + word.end())
        name = ast.Identifier(word[1], span=span)
        node = ast.Variable(name, span=span) if word[1].startswith("@") else ast.Name(name, span=span)
        return self._replacement(node, own) or word[0]


def _children(parent: ast.Node) -> Iterator[ast.Node]:
    pending = [getattr(parent, each.name) for each in fields(parent)]
    while pending:
        if isinstance(item := pending.pop(), ast.Node):
            yield item
        elif isinstance(item, tuple):
            pending.extend(item)


def is_ours_alone(node: ast.Expression, scope: Scope) -> bool:
    """Whether the C# compiler knows nothing of it."""
    return isinstance(node, _SQL_ONLY) or _is_formats_call(node, scope)


def _is_formats_call(node: ast.Expression, scope: Scope) -> bool:
    """Whether it calls a function of the formats library, which exists only here."""
    if not (isinstance(node, ast.Invocation) and isinstance(node.target, ast.MemberAccess)):
        return False
    name = node.target.target.span.text.rpartition(".")[2].strip()
    owner = scope.script.aliases.get(name)
    declaration = library.declared_types().get(owner.name if owner else name)
    return is_file_function(node.target) or bool(
        declaration and declaration.namespace.startswith("Microsoft.Analytics.Samples")
    )


def _declared_names(root: ast.Node) -> Iterator[str]:
    """The names that the expression itself introduces, which hide columns."""
    for node in ast.walk(root):
        match node:
            case ast.LambdaParameter(name=name) | ast.FromClause(variable=name) | ast.LetClause(variable=name):
                yield name.text
            case ast.JoinClause(into=ast.Identifier() as name):
                yield name.text
            case ast.LocalDeclaration():
                yield from (variable.text for variable, _ in node.variables)
            case ast.NewAnonymous():
                yield from (
                    each.target.span.text for each in node.initializer.items if isinstance(each, ast.Assignment)
                )
