"""Prints the errors that a write and a read at ALL meet, as the Python driver decodes them in each protocol version."""

import sys

from cassandra import ConsistencyLevel, DriverException
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile
from cassandra.policies import FallthroughRetryPolicy, WhiteListRoundRobinPolicy

FIELDS = ["consistency", "received_responses", "required_responses", "write_type", "alive_replicas", "required_replicas"]
STATEMENTS = ["INSERT INTO ks.t (k) VALUES (1)", "SELECT * FROM ks.t WHERE k = 1"]

host, port = sys.argv[1:]


def connect(version):
    profile = ExecutionProfile(
        load_balancing_policy=WhiteListRoundRobinPolicy([host]),
        retry_policy=FallthroughRetryPolicy(),
        consistency_level=ConsistencyLevel.ALL,
        request_timeout=60,
    )
    profiles = {EXEC_PROFILE_DEFAULT: profile}
    return Cluster([host], port=int(port), protocol_version=version, execution_profiles=profiles).connect()


sessions = [connect(version) for version in (3, 4, 5)]
print("waiting", flush=True)
for _ in sys.stdin:
    for future in [session.execute_async(statement) for session in sessions for statement in STATEMENTS]:
        try:
            future.result()
        except DriverException as error:
            print(type(error).__name__, *(getattr(error, name) for name in FIELDS if hasattr(error, name)))
    print("waiting", flush=True)
