"""The scenario of ../scenario.ts, through the Python driver."""

import os
import sys
import time

from cassandra import AlreadyExists, InvalidRequest
from cassandra.cluster import Cluster, NoHostAvailable
from cassandra.policies import ConstantReconnectionPolicy
from cassandra.protocol import SyntaxException
from cassandra.query import UNSET_VALUE, BatchStatement

host, port, keyspace, version, compression = sys.argv[1:]


def fact(name, *values):
    print(f"{name}={' '.join(map(str, values))}", flush=True)


def connect():
    return Cluster(
        [host],
        port=int(port),
        compression=compression != "none" and compression,
        reconnection_policy=ConstantReconnectionPolicy(0.1, max_attempts=None),
        **({} if version == "auto" else {"protocol_version": int(version)}),
    ).connect(keyspace)


def eventually(attempt):
    deadline = time.monotonic() + 60
    while True:
        try:
            return attempt()
        except (KeyError, NoHostAvailable):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def error_of(query):
    try:
        session.execute(query)
    except SyntaxException:
        return "syntax"
    except AlreadyExists as error:
        return f"exists:{error.table}"
    except InvalidRequest:
        return "invalid"


session = connect()
cluster = session.cluster
fact("protocol", cluster.protocol_version)

session.execute(
    session.prepare("INSERT INTO kinds (k, big, small, names, scores, place) VALUES (?, ?, ?, ?, ?, ?)"),
    ("héllo", 2**53 + 1, -7, ["a", "b"], {"x": 2}, ("Oslo", 150)),
)
row = session.execute("SELECT * FROM kinds WHERE k = %s", ("héllo",)).one()
fact("values", row.k, row.big, row.small, *row.names, row.scores["x"], row.place.city)

insert = session.prepare("INSERT INTO items (k, c, v) VALUES (?, ?, ?)")
select = session.prepare("SELECT c, v FROM items WHERE k = ?")
for future in [session.execute_async(insert, (1, c, f"v{c}")) for c in range(250)]:
    future.result()
select.fetch_size = 100
result = session.execute(select, (1,))
pages = [list(result.current_rows)]
while result.has_more_pages:
    result.fetch_next_page()
    pages.append(list(result.current_rows))
fact("pages", *(f"{page[0].c}..{page[-1].c}" for page in pages))

batch = BatchStatement()
batch.add(insert, (2, 1, "prepared"))
batch.add("INSERT INTO items (k, c, v) VALUES (2, 2, 'plain')")
session.execute(batch)
fact("batch", *(row.v for row in session.execute(select, (2,))))

if cluster.protocol_version >= 4:
    session.execute(insert, (2, 1, UNSET_VALUE))
    session.execute(insert, (2, 2, None))
    fact("unset", *(row.v or "null" for row in session.execute(select, (2,))))
    fact("warning", *session.execute("SELECT count(*) FROM items").response_future.warnings)

generator = cluster.timestamp_generator
cluster.timestamp_generator = lambda: 2**62 + 1
session.execute(insert, (3, 1, "stamped"))
cluster.timestamp_generator = generator
fact("timestamp", session.execute("SELECT writetime(v) FROM items WHERE k = 3").one()[0])

large = os.urandom(200_000) + bytes(200_000)
session.execute(session.prepare("UPDATE kinds SET data = ? WHERE k = 'large'"), (large,))
fact("large", str(session.execute("SELECT data FROM kinds WHERE k = 'large'").one().data == large).lower())

fact("errors", *map(error_of, ["SELEC 1", "SELECT * FROM missing", "CREATE TABLE items (k int PRIMARY KEY)"]))

trace = session.execute(select, (2,), trace=True).get_query_trace()
fact("trace", *(event.description for event in trace.events))

table = cluster.metadata.keyspaces[keyspace].tables["items"]
clustering = table.clustering_key[0]
order = "DESC" if clustering.is_reversed else "ASC"
fact("schema", table.partition_key[0].name, clustering.name, order, table.columns["v"].cql_type)

token_map = cluster.metadata.token_map
token = token_map.token_class.from_key(select.bind((1,)).routing_key)
fact("token", token.value, session.execute("SELECT token(k) FROM items WHERE k = 1").one()[0])
fact("replicas", *(f"{node.datacenter}/{node.rack}" for node in token_map.get_replicas(keyspace, token)))

star = session.prepare("SELECT * FROM items WHERE k = ?")
other = connect()
other.execute("ALTER TABLE items ADD added int")
fact("event", eventually(lambda: cluster.metadata.keyspaces[keyspace].tables["items"].columns["added"].cql_type))
other.cluster.shutdown()
fact("altered", session.execute(select, (3,)).one().v)
if cluster.protocol_version >= 5:
    fact("columns", *session.execute(star, (3,)).column_names)

print("restart", flush=True)
input()
fact("restarted", eventually(lambda: session.execute(select, (3,)).one().v))
cluster.shutdown()
