"""Data sources."""

from usqlpy.binder.scopes import Script
from usqlpy.catalog import ExternalTable
from usqlpy.diagnostics import Span, unsupported
from usqlpy.plan.relations import Relation


def read_external_table(table: ExternalTable, span: Span, script: Script) -> Relation:
    raise unsupported("external tables", span)
