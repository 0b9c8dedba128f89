"""The user's own code that one job can reach."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from usqlpy.diagnostics import Code, fault
from usqlpy.settings import Settings

if TYPE_CHECKING:
    from usqlpy.usercode.csharp import CSharp


class UserCode:
    """A context that ends every process of the user's code. If it is not `allowed`, none is compiled or run."""

    def __init__(self, script: Path, settings: Settings, allowed: bool) -> None:
        self._code_behind = script.with_name(f"{script.name}.cs")
        self._allowed = allowed
        self._closing = ExitStack()
        self.assemblies = settings.assemblies
        """Where the user has said that assemblies are, by name."""
        self.has_python = bool(settings.plugins) or script.with_name(f"{script.name}.py").is_file()
        """Whether Python may stand in for an assembly that is missing."""
        self.has_assemblies = False
        """Whether the script has referenced one."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()

    def require_allowed(self, what: str) -> None:
        if not self._allowed:
            raise fault(Code.UNSUPPORTED, f"{what} is user code, which is turned off", help="leave out --no-user-code")

    @cached_property
    def has_code_behind(self) -> bool:
        """Most scripts have a `.usql.cs` that is only the empty template."""
        if not self._code_behind.is_file():
            return False
        from usqlpy.usercode.csharp import has_code

        return has_code(self._code_behind)

    @cached_property
    def csharp(self) -> "CSharp":
        from usqlpy.usercode.csharp import CSharp

        compiler = self._closing.enter_context(CSharp())
        if self.has_code_behind:
            compiler.add_sources([self._code_behind])
        return compiler

    def file(self, name: str, content: bytes) -> Path:
        """A local file that lasts as long as the job."""
        path = Path(self._closing.enter_context(TemporaryDirectory(prefix="usqlpy-")), name)
        path.write_bytes(content)
        return path
