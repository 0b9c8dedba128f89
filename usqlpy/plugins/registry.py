"""Find the plug-ins of one job: those that its settings name, and then those that are installed."""

import sys
from collections import defaultdict
from functools import cached_property, reduce
from importlib import import_module, invalidate_caches
from pathlib import Path

from usqlpy.diagnostics import Code, fault
from usqlpy.plan.members import Member
from usqlpy.plugins.constructors import constructor
from usqlpy.plugins.failures import Blame
from usqlpy.settings import FILE_NAME, Settings

ENTRY_POINT_GROUP = "usqlpy.plugins"

_folders_in_use: list[Path] = []


class Plugins:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._found: dict[str, Member] = {}

    def knows(self, dotted_name: str) -> bool:
        """Whether there is such a plug-in. None of its code is run or imported."""
        return dotted_name in self._settings.plugins or dotted_name in self._installed

    def find(self, dotted_name: str) -> Member | None:
        """The constructor of a plug-in, whose module this imports."""
        if dotted_name not in self._found and self.knows(dotted_name):
            self._found[dotted_name] = constructor(dotted_name, self._load(dotted_name))
        return self._found.get(dotted_name)

    @cached_property
    def _installed(self) -> dict[str, set[str]]:
        from importlib.metadata import entry_points

        targets = defaultdict(set)
        for entry in entry_points(group=ENTRY_POINT_GROUP):
            targets[entry.name].add(entry.value.partition("[")[0].replace(" ", ""))
        return targets

    def _load(self, name: str) -> object:
        if target := self._settings.plugins.get(name):
            _import_from(self._settings.folder)
        else:
            target, *others = sorted(self._installed[name])
            if others:
                message = f"two installed plug-ins are called `{name}`: {target} and {others[0]}"
                cure = f'choose one in {FILE_NAME}: `"{name}" = "{target}"` under `[plugins]`'
                raise fault(Code.CONFIGURATION, message, help=cure)
        module, _, attribute = target.partition(":")
        with Blame(name).during(f"could not be loaded from {target}", Code.CONFIGURATION):
            return reduce(getattr, attribute.split("."), import_module(module))


def _import_from(folder: Path | None) -> None:
    """Make `folder` the last place that modules come from, and forget those that came from another job's."""
    if _folders_in_use == [folder]:
        return
    for earlier in _folders_in_use:
        for name, module in list(sys.modules.items()):
            top, file = earlier / name.partition(".")[0], Path(getattr(module, "__dict__", {}).get("__file__") or "")
            if file.is_relative_to(top) or file == top.with_suffix(".py"):
                del sys.modules[name]
        sys.path[:] = [each for each in sys.path if each != str(earlier)]
    _folders_in_use.clear()
    if folder is not None and str(folder) not in sys.path:
        _folders_in_use.append(folder)
        sys.path.append(str(folder))
    invalidate_caches()
