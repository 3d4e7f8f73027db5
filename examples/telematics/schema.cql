CREATE KEYSPACE fleet WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};

CREATE TABLE fleet.readings (
  trip uuid,
  at timestamp,
  latitude double,
  longitude double,
  speed double,
  fuel double,
  rpm int,
  PRIMARY KEY (trip, at)
) WITH default_time_to_live = 604800
  AND compaction = {
    'class': 'TimeWindowCompactionStrategy',
    'compaction_window_unit': 'DAYS',
    'compaction_window_size': 1
  };
