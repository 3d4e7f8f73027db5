// Waits until a cluster's nodes agree on who is up, and makes one replica differ from the others for a repair to mend.

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/gocql/gocql"
)

const (
	ledgerPartitionRows = 100
	writeLedger         = "INSERT INTO bench.ledger (account, line, value) VALUES (?, ?, ?)"
)

func onEveryHost(j job, attempt func(*gocql.Session) error) {
	for _, host := range j.Hosts {
		alone := j
		alone.Hosts = []string{host}
		session := connect(alone, latency)
		eventually(func() error { return attempt(session) })
		session.Close()
	}
}

func readAtAll(session *gocql.Session) error {
	return session.Query("SELECT k FROM bench.empty WHERE k = 0").Consistency(gocql.All).Exec()
}

func awaitReplicasUp(j job) {
	onEveryHost(j, func(session *gocql.Session) error {
		peers := session.Query("SELECT peer FROM system.peers_v2").Iter()
		if err := peers.Close(); err != nil || peers.NumRows() != j.Replicas-1 {
			return errors.Join(err, fmt.Errorf("a node knows %d peers", peers.NumRows()))
		}
		return nil
	})
	createKeyspace(j)
	createTable(connect(j, latency), "bench.empty", "k int PRIMARY KEY")
	onEveryHost(j, readAtAll)
}

func awaitReplicaDown(j job) {
	onEveryHost(j, func(session *gocql.Session) error {
		var unavailable *gocql.RequestErrUnavailable
		if err := readAtAll(session); !errors.As(err, &unavailable) {
			return fmt.Errorf("a read at ALL is not refused as unavailable: %v", err)
		}
		return nil
	})
}

func ledgerRow(row int, value []byte) []any {
	return []any{row / ledgerPartitionRows, row % ledgerPartitionRows, value}
}

func fillLedger(j job) {
	session := connect(j, throughput)
	createTable(session, "bench.ledger", "account int, line int, value blob, PRIMARY KEY (account, line)")
	fill(session, writeLedger, j.Rows, ledgerPartitionRows, func(row int) []any {
		return ledgerRow(row, noise[rand.IntN(len(noise)-j.ValueBytes):][:j.ValueBytes])
	})
}

// amendment is the i-th of `Limit` evenly spread rows, counted from row `First`, with its new value.
func amendment(j job, i int) []any {
	return ledgerRow((j.First+i*(j.Rows/j.Limit))%j.Rows, fmt.Appendf(nil, "%0*d", j.ValueBytes, j.First))
}

func amendLedger(j job) {
	fill(connect(j, throughput), writeLedger, j.Limit, 1, func(i int) []any { return amendment(j, i) })
}

// countAmended reads at ONE, which repairs nothing.
func countAmended(j job) (count int) {
	session := connect(j, latency)
	for i := range j.Limit {
		row := amendment(j, i)
		var value []byte
		query := session.Query("SELECT value FROM bench.ledger WHERE account = ? AND line = ?", row[:2]...)
		must(query.Consistency(gocql.One).Scan(&value))
		if string(value) == string(row[2].([]byte)) {
			count++
		}
	}
	return count
}
