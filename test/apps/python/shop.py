"""A shop on cqlengine, which derives the schema and the queries from models. It prints what it sees."""

import os
import sys
import time
from datetime import date
from decimal import Decimal

from cassandra import ReadFailure
from cassandra.cqlengine import columns, connection, management
from cassandra.cqlengine.models import Model
from cassandra.cqlengine.query import BatchQuery, LWTException
from cassandra.cqlengine.usertype import UserType


class Address(UserType):
    city = columns.Text()
    zip = columns.Integer()


class Customer(Model):
    __options__ = {"comment": "people who buy", "compaction": {"class": "LeveledCompactionStrategy"}}
    name = columns.Text(primary_key=True)
    country = columns.Text(index=True)
    address = columns.UserDefinedType(Address)
    place = columns.Tuple(columns.Integer, columns.Text)
    tags = columns.Set(columns.Text)
    visits = columns.List(columns.Integer)
    credits = columns.Map(columns.Text, columns.Integer)


class CustomerWithPhone(Customer):
    __table_name__ = "customer"
    __options__ = {"comment": "people who call"}
    phone = columns.Text()


class Purchase(Model):
    customer = columns.Text(partition_key=True)
    day = columns.Date(primary_key=True, clustering_order="DESC")
    currency = columns.Text(static=True)
    total = columns.Decimal()


class Stock(Model):
    item = columns.Text(primary_key=True)
    sold = columns.Counter()


def show(name, *values):
    print(f"{name}={' '.join(map(str, values))}")


def names_in(country):
    """A new index refuses reads until it is built."""
    for _ in range(100):
        try:
            return sorted(customer.name for customer in Customer.objects(country=country))
        except ReadFailure:
            time.sleep(0.1)
    raise TimeoutError("The index was not built")


def customers():
    Customer.create(name="b", country="NO")
    a = Customer.create(
        name="a", country="NO", address=Address(city="Oslo", zip=150), place=(1, "x"),
        tags={"new", "rare"}, visits=[2], credits={"old": 1, "gift": 5},
    )
    a.tags.remove("new")
    a.tags.add("loyal")
    a.visits = [1, 2, 3]
    del a.credits["old"]
    a.save()
    Customer.objects(name="a").update(visits__append=[4], credits__update={"gift": 6})
    a = Customer.get(name="a")
    show("customer", a.address.city, a.place, sorted(a.tags), a.visits, a.credits)
    show("indexed", *names_in("NO"))
    try:
        Customer.if_not_exists().create(name="a", country="SE")
    except LWTException as refusal:
        show("exists", refusal.existing["country"])
    Customer.objects(name="b").iff(country="NO").update(country="SE")
    show("moved", *names_in("NO"), "|", *names_in("SE"))
    show("filtered", *[c.name for c in Customer.objects(tags__contains="loyal").allow_filtering()])


def purchases():
    with BatchQuery() as batch:
        for day in range(1, 6):
            Purchase.batch(batch).ttl(3600).create(
                customer="a", day=date(2024, 1, day), currency="NOK", total=Decimal(f"{day}.25")
            )
    of_a = Purchase.objects(customer="a")
    show("paged", *[purchase.total for purchase in of_a.fetch_size(2)])
    show("range", *[purchase.day for purchase in of_a.filter(day__gt=date(2024, 1, 2)).order_by("day").limit(2)])
    Purchase.get(customer="a", day=date(2024, 1, 5)).delete()
    show("left", of_a.count(), of_a.first().currency, *[p.customer for p in Purchase.objects.distinct()])
    for _ in range(2):
        Stock.objects(item="tea").update(sold=3)
    show("sold", Stock.get(item="tea").sold)


def migrate(keyspace):
    management.sync_table(CustomerWithPhone)
    CustomerWithPhone.objects(name="a").update(phone="1")
    tables = connection.get_cluster().metadata.keyspaces[keyspace].tables
    show("migrated", CustomerWithPhone.get(name="a").phone, tables["customer"].options["comment"].strip("'"))
    management.drop_table(Stock)
    show("tables", *sorted(connection.get_cluster().metadata.keyspaces[keyspace].tables))


def main(host, port, keyspace):
    os.environ["CQLENG_ALLOW_SCHEMA_MANAGEMENT"] = "1"
    connection.setup([host], keyspace, port=int(port))
    management.create_keyspace_simple(keyspace, 1)
    # The second pass compares each model with the schema that the server reports.
    for model in [Customer, Purchase, Stock] * 2:
        management.sync_table(model)
    customers()
    purchases()
    migrate(keyspace)


main(*sys.argv[1:])
