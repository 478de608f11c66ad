"""SQLAlchemy's dialects each serve one make of database. This one serves any that has an ODBC driver."""

from typing import Any

from sqlalchemy.connectors.pyodbc import PyODBCConnector
from sqlalchemy.engine import URL
from sqlalchemy.engine.default import DefaultDialect


class OdbcDialect(PyODBCConnector, DefaultDialect):
    """odbc://user:password@DSN, or odbc://user:password@host:port/database?driver=NAME."""

    name = "odbc"
    supports_statement_cache = True

    def create_connect_args(self, url: URL) -> Any:
        if url.port:
            # "Server=host,port" is SQL Server's spelling; other drivers have a key for the port.
            url = URL.create(*url[:4], None, url.database, {**url.query, "Port": str(url.port)})
        return super().create_connect_args(url)

    def _get_default_schema_name(self, connection: Any) -> Any:
        return None
