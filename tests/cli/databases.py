"""The three real engines, behind one interface."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import psycopg

DIALECTS = ["sqlite", "postgresql", "duckdb"]
TYPES = {
    "bool": "BOOLEAN",
    "int": "BIGINT",
    "float": "DOUBLE PRECISION",
    "str": "TEXT",
    "date": "DATE",
    "datetime": "TIMESTAMP",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@contextlib.contextmanager
def private_postgresql():
    """A server of its own, which listens only on a socket in its folder. It refuses to run as root."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    assert programs, "PostgreSQL is missing. scripts/test.sh installs it."
    with tempfile.TemporaryDirectory(prefix="sparsefit-pg-", dir="/tmp") as folder:
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [Path(programs).with_name(program), "-D", f"{folder}/data", *arguments]
            done = subprocess.run(command, user=user, cwd=folder, capture_output=True, text=True, timeout=120)
            assert done.returncode == 0, done.stdout + done.stderr

        call("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-locale")
        options = f"-k {folder} -p 5432 -c listen_addresses='' -c fsync=off"
        call("pg_ctl", "--wait", "--log", f"{folder}/log", "-o", options, "start")
        try:
            with psycopg.connect(host=folder, port=5432, user="test", dbname="postgres", autocommit=True) as connection:
                yield connection
        finally:
            call("pg_ctl", "--wait", "--mode=immediate", "stop")


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def literal(self, cell):
        if cell is None or isinstance(cell, bool | int):
            return "NULL" if cell is None else str(cell)
        return f"{cell:.17e}" if isinstance(cell, float) else "'" + str(cell).replace("'", "''") + "'"

    def load(self, columns, name="data", types=None):
        """A column's type follows its first cell that is not None."""
        kinds = {key: next(type(cell) for cell in [*cells, ""] if cell is not None) for key, cells in columns.items()}
        types = {key: TYPES[kind.__name__] for key, kind in kinds.items()} | (types or {})
        rows = ("(" + ", ".join(map(self.literal, row)) + ")" for row in zip(*columns.values(), strict=True))
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.connection.execute(
            f"CREATE TABLE {quoted(name)} ({', '.join(f'{quoted(k)} {types[k]}' for k in columns)})"
        )
        self.connection.execute(f"INSERT INTO {quoted(name)} VALUES {', '.join(rows)}")

    def select(self, query):
        """The names of the result's columns, and its rows."""
        cursor = self.connection.execute(query)
        return [column[0] for column in cursor.description], cursor.fetchall()


@contextlib.contextmanager
def open_database(dialect):
    """Where a session has a time zone, it is not UTC, so that no query depends on that."""
    if dialect == "postgresql":
        opened = private_postgresql()
    elif dialect == "duckdb":
        opened = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    else:
        opened = contextlib.closing(sqlite3.connect(":memory:"))
    with opened as connection:
        if dialect != "sqlite":
            connection.execute("SET TimeZone = 'America/New_York'")
        yield Database(dialect, connection)
