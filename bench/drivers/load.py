"""Inserts, point reads and slices through the Python driver, as driver-process.ts describes."""

import base64
import json
import os
import random
import sys
import threading
import time

from cassandra import ConsistencyLevel
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile

READINGS_PER_SENSOR = 1000
SLICE = 30


def time_of(index):
    return 1_700_000_000_000 + index * 1000


def check(rows, expected):
    if (rows or []) != expected:
        print("A wrong answer", file=sys.stderr, flush=True)
        os._exit(1)


def perform(job, session):
    find = session.prepare(job["read"])
    write = "write" in job and session.prepare(job["write"])

    def value_of(key):
        offset = ((key ^ 1) * 0x9E3779B97F4A7C15 % 2**64 >> 32) % (len(noise) - job["valueBytes"])
        return (1).to_bytes(8, "big") + noise[offset : offset + job["valueBytes"] - 8]

    # Each returns a statement, its values, and the rows that it must give.
    def insert():
        key = random.getrandbits(63)
        return write, (key, value_of(key)), []

    def read(key=None):
        key = random.randrange(job["rows"]) if key is None else key
        return find, (key,), [(value_of(key),)]

    def read_slice():
        sensor, first = random.randrange(job["rows"] // READINGS_PER_SENSOR), random.randint(0, READINGS_PER_SENSOR - SLICE)
        rows = [(time_of(i), (sensor * 7919 + i * 104729) % 10000 / 100) for i in range(first, first + SLICE)]
        return find, (sensor, time_of(first), time_of(first + SLICE)), rows

    print(flush=True)
    sys.stdin.readline()
    counts, last_values = drive(job, session, {"insert": insert, "read": read, "slice-30": read_slice}[job["name"]])
    if write and last_values:
        statement, values, expected = read(last_values[0])
        check(session.execute(statement, values).all(), expected)
    print(json.dumps(counts), flush=True)


def drive(job, session, choose):
    """Returns the counts, and the values of the last request that succeeded."""
    counts = {"operations": 0, "errors": 0, "firstError": ""}
    last_values = None
    lock, ended = threading.Lock(), threading.Semaphore(0)
    start = time.monotonic()

    def send():
        if time.monotonic() - start >= job["seconds"]:
            ended.release()
            return
        statement, values, expected = choose()
        session.execute_async(statement, values).add_callbacks(succeed, fail, callback_args=(values, expected))

    def succeed(rows, values, expected):
        nonlocal last_values
        check(rows, expected)
        with lock:
            counts["operations"] += 1
            last_values = values
        send()

    def fail(error):
        with lock:
            counts["errors"] += 1
            counts["firstError"] = counts["firstError"] or repr(error)
        # A request that fails as it is sent would otherwise recurse.
        threading.Timer(0.01, send).start()

    for _ in range(job["workers"]):
        send()
    for _ in range(job["workers"]):
        if not ended.acquire(timeout=job["seconds"] + 60):
            sys.exit("A worker never ended")
    return {**counts, "seconds": time.monotonic() - start}, last_values


noise = base64.b64decode(sys.stdin.readline())
while line := sys.stdin.readline():
    job = json.loads(line)
    with Cluster(
        [job["host"]],
        port=job["port"],
        protocol_version=job["protocol"],
        compression=job["compression"] != "none" and job["compression"],
        execution_profiles={EXEC_PROFILE_DEFAULT: ExecutionProfile(consistency_level=ConsistencyLevel.QUORUM)},
        schema_metadata_enabled=False,
        connect_timeout=60,
        control_connection_timeout=60,
    ) as cluster:
        perform(job, cluster.connect())
