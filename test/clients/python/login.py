"""Logs in over TLS with a client certificate, and prints what the role may do, as ../login.test.ts expects."""
import ssl
import sys

from cassandra import Unauthorized
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import Cluster, NoHostAvailable

port, ca, cert, key = sys.argv[1:]
context = ssl.create_default_context(cafile=ca)
context.load_cert_chain(cert, key)


def cluster(password):
    login = PlainTextAuthProvider("ann", password)
    return Cluster(port=int(port), ssl_context=context, auth_provider=login, connect_timeout=60, control_connection_timeout=60)


try:
    cluster("wrong").connect()
except NoHostAvailable as error:
    print("refused" if "incorrect" in str(error) else error)
with cluster("pw") as known:
    session = known.connect()
    print(session.execute(session.prepare("SELECT v FROM ks.t")).one().v)
    try:
        session.execute("TRUNCATE ks.t")
    except Unauthorized:
        print("unauthorized")
