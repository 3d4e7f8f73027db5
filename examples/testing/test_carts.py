import json, pathlib, subprocess, urllib.request

import pytest
from cassandra.cluster import Cluster


@pytest.fixture(scope="session")
def node():
    schema = pathlib.Path(__file__).with_name("schema.cql")
    flags = ["--memory", "--test-controls", "--port", "0", "--admin-port", "0", "--init", schema]
    with subprocess.Popen(["cenotaph", "serve", *flags], stdout=subprocess.PIPE, text=True) as server:
        yield json.loads(next(line for line in server.stdout if line.startswith("{")))
        server.terminate()
        server.communicate()


@pytest.fixture(scope="session")
def session(node):
    with Cluster([node["host"]], port=node["port"]) as cluster:
        yield cluster.connect("shop")


@pytest.fixture(autouse=True)
def control(node):
    def post(name, **arguments):
        url = f"http://{node['adminHost']}:{node['adminPort']}/test/{name}"
        request = urllib.request.Request(url, json.dumps(arguments).encode(), {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            answer.read()

    post("reset")
    return post


def test_a_cart_lasts_an_hour(session, control):
    session.execute("INSERT INTO carts (owner, item) VALUES ('ada', 'tea')")
    assert session.execute("SELECT item FROM carts").one().item == "tea"
    control("advance", ms=3_600_000)
    assert session.execute("SELECT item FROM carts").one() is None
