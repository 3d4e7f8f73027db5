# A few keys of each kind, spelt as Cassandra 5.0 spells them.
cluster_name: '007'
num_tokens: 16
authenticator:
  class_name: AllowAllAuthenticator
authorizer: org.apache.cassandra.auth.AllowAllAuthorizer
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
data_file_directories:
  - /srv/db
key_cache_size:
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: '127.0.0.1:7000'
listen_address: localhost
rpc_address: localhost
native_transport_port: 9142
auto_snapshot: no
auto_snapshot_ttl: 30d
batch_size_warn_threshold: 6KiB
batch_size_fail_threshold_in_kb: 60
client_encryption_options:
  enabled: false
  keystore_password: hunter2
server_encryption_options:
  internode_encryption: none
