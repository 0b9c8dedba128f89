"""Open a target, and choose the dialect by what answers."""

from usqlpy.sources.database import Database
from usqlpy.sources.odbc import OdbcLink
from usqlpy.sources.postgresql import Postgresql
from usqlpy.sources.sql_server import SqlServer
from usqlpy.sources.sqlite import Sqlite, SqliteOverOdbc
from usqlpy.sources.sqlite_file import SqliteFile
from usqlpy.sources.standard import Standard
from usqlpy.sources.targets import SqliteTarget, Target

_PRODUCTS: dict[str, type[Postgresql | SqlServer | SqliteOverOdbc]] = {
    "PostgreSQL": Postgresql,
    "Microsoft SQL Server": SqlServer,
    "SQLite": SqliteOverOdbc,
}


def connect(target: Target) -> Database:
    if isinstance(target, SqliteTarget):
        return Sqlite(SqliteFile(target.file))
    keywords = dict(target.keywords)
    link = OdbcLink(keywords)
    product = _PRODUCTS.get(link.product, Standard)
    # A DSN hides its driver, so the options that keep values whole are known only now.
    if product.driver_options:
        link.close()
        link = OdbcLink(keywords | product.driver_options)
    try:
        return product(link)
    except BaseException:
        link.close()
        raise
