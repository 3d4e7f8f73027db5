// Connections, and the unmeasured work of creating and filling tables.

package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"
)

const (
	batchesInFlight = 16
	patience        = time.Minute
)

func connect(j job, tune func(*gocql.ClusterConfig)) *gocql.Session {
	config := gocql.NewCluster(j.Hosts...)
	config.ProtoVersion = 4
	config.Consistency = gocql.Quorum
	config.Timeout = time.Minute
	config.ConnectTimeout = time.Minute
	if j.Replicas > 1 {
		config.HostFilter = gocql.WhiteListHostFilter(j.Hosts...)
		config.PoolConfig.HostSelectionPolicy = gocql.TokenAwareHostPolicy(gocql.RoundRobinHostPolicy())
	}
	if j.Compression != "" {
		config.Compressor = named(map[string]gocql.Compressor{"snappy": gocql.SnappyCompressor{}}, j.Compression)
	}
	if j.TLS != nil {
		config.SslOpts = &gocql.SslOptions{CaPath: j.TLS.CA, EnableHostVerification: true}
		config.Authenticator = gocql.PasswordAuthenticator{Username: j.TLS.Username, Password: j.TLS.Password}
	}
	tune(config)
	session, err := config.CreateSession()
	must(err)
	return session
}

// throughput keeps the driver's defaults: two connections a node, and writes to a socket coalesced.
func throughput(*gocql.ClusterConfig) {}

// latency is for a client that waits for each answer, to which coalescing would add a millisecond.
func latency(config *gocql.ClusterConfig) {
	config.NumConns = 1
	config.WriteCoalesceWaitTime = 0
}

func createKeyspace(j job) {
	session := connect(j, latency)
	defer session.Close()
	replication := fmt.Sprintf("{'class': 'SimpleStrategy', 'replication_factor': %d}", j.Replicas)
	must(session.Query("CREATE KEYSPACE IF NOT EXISTS bench WITH replication = " + replication).Exec())
}

// addRole gives the role `bench` the password of the job's own login.
func addRole(j job) {
	session := connect(j, latency)
	must(session.Query(fmt.Sprintf("CREATE ROLE bench WITH LOGIN = true AND PASSWORD = '%s'", j.TLS.Password)).Exec())
	must(session.Query("GRANT ALL ON ALL KEYSPACES TO bench").Exec())
}

func createTable(session *gocql.Session, table, columns string) {
	must(session.Query(fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)", table, columns)).Exec())
}

// eventually waits for what a server does in the background, such as noticing a peer or building an index.
func eventually(attempt func() error) {
	start := time.Now()
	for err := attempt(); err != nil; err = attempt() {
		if time.Since(start) > patience {
			fail("after %v: %v", patience, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// fill runs the statement with values(0) to values(count - 1), in unlogged batches.
func fill(session *gocql.Session, statement string, count, batchSize int, values func(int) []any) {
	fillBy(batchesInFlight, session, statement, count, batchSize, values)
}

func fillBy(inFlight int, session *gocql.Session, statement string, count, batchSize int, values func(int) []any) {
	var group errgroup.Group
	group.SetLimit(inFlight)
	for first := 0; first < count; first += batchSize {
		group.Go(func() error {
			batch := session.NewBatch(gocql.UnloggedBatch)
			for i := first; i < min(first+batchSize, count); i++ {
				batch.Query(statement, values(i)...)
			}
			// A cold Cassandra falls behind, and needs a pause to work off what timed out.
			start, err := time.Now(), session.ExecuteBatch(batch)
			for isTimeout(err) && time.Since(start) < 3*patience {
				time.Sleep(rand.N(5 * time.Second))
				err = session.ExecuteBatch(batch)
			}
			return err
		})
	}
	must(group.Wait())
}
