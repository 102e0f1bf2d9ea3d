"""The SQL engines, behind one call: load these rows as `t`, and run this query."""

import csv
import io
import math
import os
import sqlite3
import tempfile
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from fecli.pipeline.recipe import Recipe


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def fetch(cursor):
    return [each[0] for each in cursor.description], cursor.fetchall()


def declared(table):
    types = {"double": "DOUBLE PRECISION", "string": "TEXT", "timestamp[us]": "TIMESTAMP"}
    return ", ".join(f"{quoted(each.name)} {types[str(each.type)]}" for each in table.schema)


def tuples(table):
    return zip(*(each.to_pylist() for each in table.columns), strict=True)


@cache
def duckdb_connection():
    return duckdb.connect(config={"threads": 1})


def on_duckdb(query, table):
    duckdb_connection().register("t", table)
    return fetch(duckdb_connection().execute(query))


def on_sqlite(query, table):
    connection = sqlite3.connect(":memory:")
    connection.execute(f"CREATE TABLE t ({declared(table)})")
    rows = ([str(c) if hasattr(c, "hour") else c for c in row] for row in tuples(table))
    connection.executemany(f"INSERT INTO t VALUES ({','.join('?' * table.num_columns)})", rows)
    return fetch(connection.execute(query))


@cache
def postgres_connection():
    import psycopg

    return psycopg.connect(os.environ["FECLI_TEST_POSTGRES"], autocommit=True)


def on_postgres(query, table):
    connection = postgres_connection()
    with connection.transaction(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL jit = off")
        cursor.execute(f"CREATE TEMP TABLE t ({declared(table)}) ON COMMIT DROP")
        with cursor.copy("COPY t FROM STDIN") as copy:
            for row in tuples(table):
                copy.write_row(row)
        return fetch(cursor.execute(query))


@cache
def spark_session():
    from pyspark.sql import SparkSession

    settings = {"ui.enabled": "false", "driver.bindAddress": "127.0.0.1", "log.level": "OFF"}
    settings |= {"driver.host": "127.0.0.1", "driver.memory": "2g", "sql.session.timeZone": "UTC"}
    settings |= {"sql.codegen.wholeStage": "false", "sql.codegen.factoryMode": "NO_CODEGEN"}
    settings |= {"sql.analyzer.maxIterations": "1000"}
    builder = SparkSession.builder.master("local[1]")
    return builder.config(map={f"spark.{k}": v for k, v in settings.items()}).getOrCreate()


def on_spark(query, table):
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(table, f"{folder}/t.parquet")
        spark_session().read.parquet(f"{folder}/t.parquet").createOrReplaceTempView("t")
        result = spark_session().sql(query)
        return result.columns, result.collect()


ENGINES = {"duckdb": on_duckdb, "sqlite": on_sqlite}
if os.environ.get("FECLI_TEST_POSTGRES"):
    ENGINES["postgres"] = on_postgres
if os.environ.get("FECLI_TEST_SPARK"):
    ENGINES = {"spark": on_spark}


def text_of(columns):
    out = io.StringIO()
    csv.writer(out).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return out.getvalue()


def as_table(text, numbers=()):
    """Empty cells are NULL. Of the `numbers`, those without any word become doubles."""
    names, *rows = csv.reader(io.StringIO(text, newline=""))
    columns = {name: [row[at] or None for row in rows] for at, name in enumerate(names)}
    arrays = {name: pa.array(cells, pa.string()) for name, cells in columns.items()}
    for name in set(numbers) & set(names):
        if all(cell is None or as_float(cell) is not None for cell in columns[name]):
            arrays[name] = pa.array([cell and float(cell) for cell in columns[name]], pa.float64())
    return pa.table(arrays)


def as_float(cell):
    try:
        return float(cell)
    except ValueError:
        return None


def is_same(got, cell):
    """`apply` leaves a marker such as NA as it stands, where a numeric column has NULL."""
    if isinstance(got, str):
        return got == cell
    wanted = as_float(cell)
    if got is None or not math.isfinite(got):
        return cell in ("", "NA", "N/A", "?", "-") or not math.isfinite(wanted or 0)
    wanted = {"true": 1, "false": 0}.get(cell.lower(), wanted)
    return wanted is not None and math.isclose(got, wanted, rel_tol=1e-9, abs_tol=1e-12)


def check_query(fecli, text, flags="", export_flags="", table=None, engines=ENGINES):
    """In each engine, the query of recipe.json gives what `apply` gives for this CSV text."""
    names, *wanted = fecli(f"apply --recipe recipe.json {flags}", text).rows
    if table is None:
        formats = Recipe.load("recipe.json").columns
        table = as_table(text, [name for name, each in formats.items() if each.kind == "number"])
    for dialect, run in engines.items():
        line = f"export --recipe recipe.json --from t --dialect {dialect} {flags} {export_flags}"
        fecli(f"{line} -o query.sql")
        got_names, got = run(Path("query.sql").read_text(encoding="utf-8"), table)
        assert (got_names, len(got)) == (names, len(wanted)), dialect
        wrong = [
            (at, name, value, cell)
            for at, rows in enumerate(zip(got, wanted, strict=True))
            for name, value, cell in zip(names, *rows, strict=True)
            if not is_same(value, cell)
        ]
        assert not wrong, (dialect, len(wrong), wrong[:5])
