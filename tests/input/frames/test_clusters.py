"""Real clusters on loopback. Each has one test, so that a parallel run starts it once."""

import itertools
import os
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from input.frames import (
    changing,
    collations,
    scenarios_of_labels,  # noqa: F401 - which adds its scenarios
    scenarios_of_slices,  # noqa: F401 - which adds its scenarios
)
from input.frames.engines import as_dask
from input.frames.scenarios import SCENARIOS

pytestmark = pytest.mark.slow

# Queries are slow here, so variants that take the same path as another are left to test_engines.
_ALIKE = ("int8", "case", "plain", "vast", "float64", "float32_lower", "nan_truth", "crossed")
ON_A_CLUSTER = [name for name in SCENARIOS if not name.endswith(_ALIKE)]


@pytest.fixture
def dask_client(tmp_path):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def spark(folder, monkeypatch):
    if os.environ.get("CI") != "true" and os.environ.get("FOURFOLD_SPARK") != "1":
        pytest.skip("Spark is slow to start and needs Java 17; FOURFOLD_SPARK=1 includes it")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.fail("Spark needs Java 17 or later.")
    from pyspark.sql import SparkSession

    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "America/New_York",  # which must not move a day
        "spark.sql.shuffle.partitions": "2",
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def test_dask(dask_client, subtests):
    for name in ON_A_CLUSTER:
        with subtests.test(name):
            SCENARIOS[name](as_dask)
    done = dask_client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert [count > 0 for count in done.values()] == [True, True]


def test_spark(spark, folder, subtests):
    paths = (folder / f"{number}.parquet" for number in itertools.count())

    def as_spark(table):
        pq.write_table(table, path := next(paths))
        return spark.read.parquet(str(path)).repartition(2)

    for name in ON_A_CLUSTER:
        with subtests.test(name):
            SCENARIOS[name](as_spark)


def test_collations_and_changes_in_spark(spark, folder, subtests):
    from pyspark.sql import functions

    pq.write_table(pa.table(collations.COLUMNS), "cases.parquet")
    plain = spark.read.parquet(str(folder / "cases.parquet"))
    with subtests.test("collation"):
        collated = [functions.collate(c, "UNICODE_CI_AI_RTRIM").alias(c) for c in plain.columns]
        collations.assert_text_is_exact(plain.select(collated))

    coin = functions.expr("int(double(reflect('java.lang.Math', 'random')) < 0.5)")
    cases = spark.range(12_000).selectExpr("id AS key", "id % 2 AS truth", "1 AS x")
    for name in changing.CALLS:
        with subtests.test(name):
            changing.assert_refused(name, cases.withColumn("pred", coin))
