"""The tour of ../cluster.test.ts, through the Python driver."""

import sys

from cassandra import ConsistencyLevel
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile

host, port = sys.argv[1:]
profile = ExecutionProfile(consistency_level=ConsistencyLevel.QUORUM)
cluster = Cluster([host], port=int(port), execution_profiles={EXEC_PROFILE_DEFAULT: profile})
session = cluster.connect(wait_for_all_pools=True)
insert = session.prepare("INSERT INTO ks.t (k, python) VALUES (?, 1)")
select = session.prepare("SELECT python FROM ks.t WHERE k = ?")

reached = {str(session.execute("SELECT host_id FROM system.local").one().host_id) for _ in range(40)}
print(f"reached={' '.join(reached)}")
for k in range(8):
    replicas = cluster.metadata.get_replicas("ks", k.to_bytes(4, "big"))
    print(f"{k}={' '.join(str(replica.endpoint) for replica in replicas)}")

print("waiting", flush=True)
sys.stdin.read()
found = 0
for k in range(40):
    session.execute(insert, [k])
    found += session.execute(select, [k]).one().python
print(f"found={found}")
cluster.shutdown()
