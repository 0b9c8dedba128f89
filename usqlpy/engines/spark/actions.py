"""The way in, which can be imported where Spark is missing."""

import warnings
from collections.abc import Sequence

from usqlpy.engines.spark.session import ignore_pandas_version, require_spark
from usqlpy.engines.work import Work
from usqlpy.plan.actions import Action


def execute(actions: Sequence[Action], work: Work, is_last: bool) -> None:
    require_spark()
    with warnings.catch_warnings():
        ignore_pandas_version()
        from usqlpy.engines.spark.running import run

        run(actions, work, is_last)
