"""The user's own code that one job can reach."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FrameType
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
        self._stoppers: set[Callable[[], None]] = set()
        self.assemblies = settings.assemblies
        """Where the user has said that assemblies are, by name."""
        self.python_file = script.with_name(f"{script.name}.py")
        self.names_plugins = bool(settings.plugins)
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
        self.on_interrupt(compiler.interrupt)
        if self.has_code_behind:
            compiler.add_sources([self._code_behind])
        if newtonsoft := self.assemblies.get("Newtonsoft.Json"):
            compiler.add_assembly("Newtonsoft.Json", newtonsoft)
        return compiler

    def on_interrupt(self, stop: Callable[[], None]) -> None:
        """Call `stop` on Ctrl-C, since an engine waits for its threads and user code may be holding them for ever."""
        if not self._stoppers and threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    signal.signal(number, partial(self._interrupted, handler))
                    self._closing.callback(signal.signal, number, handler)
        self._stoppers.add(stop)

    def _interrupted(self, handler: Callable[..., object], number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException:
            for stop in self._stoppers:
                stop()
            raise

    def file(self, name: str, content: bytes) -> Path:
        """A local file that lasts as long as the job."""
        path = Path(self._closing.enter_context(TemporaryDirectory(prefix="usqlpy-")), name)
        path.write_bytes(content)
        return path
