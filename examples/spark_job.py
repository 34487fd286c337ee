"""Learns rules from partitioned Parquet, measures them in Spark, and writes each row's prediction.

usage: spark-submit spark_job.py INPUT TARGET OUTPUT
"""

import sys

from pyspark.sql import SparkSession

import rulegen


def run(spark: SparkSession, source: str, target: str, output: str) -> None:
    rows = spark.read.parquet(source)
    model = rulegen.learn(rows, target=target, sample=100_000)  # only the sample reaches the driver
    print(model, model.evaluate(rows), sep="\n")  # one aggregate query

    rows.createOrReplaceTempView("rows")
    spark.sql(model.emit("spark", table="rows")).write.partitionBy("prediction").parquet(output)


if __name__ == "__main__":
    run(SparkSession.builder.getOrCreate(), *sys.argv[1:])
