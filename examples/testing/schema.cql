CREATE KEYSPACE shop WITH replication = {'class': 'NetworkTopologyStrategy', 'us_east': 3, 'eu_west': 3};
CREATE TABLE shop.carts (owner text PRIMARY KEY, item text) WITH default_time_to_live = 3600;
