CREATE KEYSPACE work WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};

-- A queue is one partition, oldest job first. Finished jobs are deleted, and reads of the head do not pay for them.
CREATE TABLE work.jobs (
  queue text,
  id timeuuid,
  payload text,
  owner text,
  PRIMARY KEY (queue, id)
);
