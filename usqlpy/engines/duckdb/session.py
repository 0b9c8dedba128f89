"""One job's connection to DuckDB, and the Python that its queries call back into."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from inspect import Parameter, Signature
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
from duckdb.func import FunctionNullHandling, PythonUDFType
from sqlglot import exp

from usqlpy.engines.duckdb.dialect import DuckDBSpeller, data_type, sql_text
from usqlpy.plan.stored import stored_as
from usqlpy.plan.types import BOOL, Type
from usqlpy.runtime.evaluate import compile_scalar
from usqlpy.runtime.exceptions import DotNetError
from usqlpy.sql.lower import Fallback

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    # The first gives 007 for an int that is cast back to text; the second raises on rows that a guard excludes.
    "disabled_optimizers": "type_pushdown,common_subexpressions",
    "max_expression_depth": 10_000,
    "python_enable_replacements": False,
}


class Session:
    def __init__(self, scratch: Path, *, threads: int | None = None, memory_limit: int | None = None) -> None:
        """`memory_limit` is in bytes; work that needs more spills to `scratch`. By default both suit the machine."""
        self.scratch = scratch
        """A folder of the job's own, which is removed when it ends."""
        settings = {**_SETTINGS, "temp_directory": str(scratch / "spill")}
        if threads is not None:
            settings["threads"] = threads
        if memory_limit is not None:
            settings["memory_limit"] = f"{memory_limit}B"
        self.connection = duckdb.connect(config=settings)
        self.connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
        self.speller = DuckDBSpeller(self._register)
        self._numbers = count()
        self._failure: BaseException | None = None

    def close(self) -> None:
        self.connection.close()

    def new_name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def execute(self, statement: exp.Expr) -> duckdb.DuckDBPyConnection:
        with self.running():
            return self.connection.execute(sql_text(statement))

    def store(self, query: exp.Query) -> str:
        """Keep the rows of `query`, in order, in a table that spills to disk, and give its name."""
        name = self.new_name("rowset")
        self.execute(exp.Create(this=exp.table_(name), kind="TABLE", expression=query))
        return name

    def drop(self, table: str) -> None:
        self.connection.execute(f"DROP TABLE {table}")

    def progress(self) -> float | None:
        """The share of the running query that is done, if that is known. Any thread may ask."""
        try:
            percent = self.connection.query_progress()
        except duckdb.Error:
            return None
        return percent / 100 if percent > 0 else None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around anything that runs a query: raise what a callback raised, in place of DuckDB's account of it."""
        try:
            yield
        except Exception as error:
            failure, self._failure = self._failure, None
            if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
                self.connection.interrupt()
                raise KeyboardInterrupt from None
            if failure is None:
                raise
            raise (failure.as_fault() if isinstance(failure, DotNetError) else failure) from None

    @contextmanager
    def calling_back(self) -> Iterator[None]:
        """Around Python code that a query calls: keep its exception for `running`."""
        try:
            yield
        except (Exception, KeyboardInterrupt) as failure:
            self._failure = self._failure or failure
            raise

    def _register(self, fallback: Fallback) -> str:
        from usqlpy.runtime.arrow import from_arrow, to_arrow

        types = [variable.type for variable in fallback.variables]
        # Most fallbacks are never called.
        compiled = cache(lambda: compile_scalar(fallback.scalar, fallback.variables))

        def evaluate(*arrays: Any) -> Any:
            with self.calling_back():
                columns = [from_arrow(array, type, units=True) for array, type in zip(arrays, types, strict=False)]
                rows = zip(*columns, strict=True) if columns else [()] * len(arrays[0])
                return to_arrow(list(map(compiled(), rows)), fallback.scalar.type)

        return self.define_function(evaluate, types or [BOOL], fallback.scalar.type)

    def define_function(self, function: Callable[..., Any], parameters: list[Type], returns: Type) -> str:
        """Make `function`, from Arrow arrays to one, callable in SQL, and give its name."""
        name = self.new_name("python")
        # DuckDB counts the parameters, and takes `*arrays` for one.
        named = [Parameter(f"array{n}", Parameter.POSITIONAL_ONLY) for n in range(len(parameters))]
        function.__signature__ = Signature(named)  # type: ignore[attr-defined]
        self.connection.create_function(
            name,
            function,
            [self._engine_type(type) for type in parameters],
            self._engine_type(returns),
            type=PythonUDFType.ARROW,
            null_handling=FunctionNullHandling.SPECIAL,
            # So that the optimizer never moves a call to rows that a guard or an earlier filter excludes.
            side_effects=True,
        )
        return name

    def _engine_type(self, type: Type) -> Any:
        stored = stored_as(type)
        assert stored is not None
        return self.connection.sqltype(sql_text(data_type(stored)))
