"""Look up what has been declared. A signature is parsed only when its type is first used, since start-up counts."""

import pkgutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module

from usqlpy.dotnet.declare import MEMBERS, TYPES, MemberDeclaration, TypeDeclaration
from usqlpy.dotnet.signatures import OPERATORS, owner_name, parse_member, parse_type
from usqlpy.plan.members import Member
from usqlpy.plan.types import Kind, Type, enumerable_of

_unread: dict[str, list[MemberDeclaration]] = defaultdict(list)
_members: dict[str, dict[str, list[Member]]] = defaultdict(lambda: defaultdict(list))


@cache
def load(package: str = "usqlpy.dotnet") -> None:
    """Run the declarations in every module of `package`."""
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        import_module(module.name)


def declared_types() -> Mapping[str, TypeDeclaration]:
    load()
    return TYPES


def members_of(owner: str) -> Mapping[str, Sequence[Member]]:
    """The overloads that type `owner` itself declares, by name. A constructor is "new", an indexer "this"."""
    _sort_declarations()
    for declaration in _unread.pop(owner, ()):
        parsed = parse_member(declaration)
        _members[owner][parsed.name].append(parsed)
    return _members[owner]


def operators(symbol: str) -> Sequence[Member]:
    """The overloads of an operator, or with "implicit" or "explicit", the conversions."""
    return members_of(OPERATORS.name).get(symbol, ())


def overload(owner: str, name: str, *parameters: Type) -> Member | None:
    """The overload that has exactly these parameters."""
    candidates = members_of(owner).get(name, ())
    return next((each for each in candidates if tuple(p.type for p in each.parameters) == parameters), None)


def all_members() -> Iterator[Member]:
    _sort_declarations()
    for owner in sorted({*_unread, *_members}):
        for overloads in members_of(owner).values():
            yield from overloads


@cache
def lineage(type: Type) -> tuple[Type, ...]:
    """`type` and then its bases, nearest first."""
    if type.name == "[]":
        return (type, enumerable_of(type.arguments[0]))
    declaration = declared_types().get(type.name)
    if declaration is None or type.kind is Kind.VARIABLE:
        return (type,)
    bindings = {own.name: given for own, given in zip(pattern_of(declaration).arguments, type.arguments, strict=False)}
    bases = [parse_type(base).substitute(bindings) for base in declaration.bases]
    return tuple(dict.fromkeys([type, *(ancestor for base in bases for ancestor in lineage(base))]))


def pattern_of(declaration: TypeDeclaration) -> Type:
    """The declared type, with its type parameters as variables."""
    return parse_type(declaration.pattern)


def _sort_declarations() -> None:
    load()
    for declaration in MEMBERS:
        _unread[owner_name(declaration.signature)].append(declaration)
    MEMBERS.clear()
