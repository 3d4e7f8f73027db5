// Many clients, each with a connection and a partition of its own, which it compares with a model at every read.

package main

import (
	"math/rand/v2"
	"time"

	"github.com/gocql/gocql"
)

// clientTimeout is Cassandra's default limit for a write, and stricter than its limit for a read.
const clientTimeout = 2 * time.Second

const rowsPerRead = 10

type client struct {
	session    *gocql.Session
	id         int
	valueBytes int
	balances   []int64 // zero where there is no row
	unfinished operation
}

func createAccounts(session *gocql.Session, _ job) {
	createTable(session, "bench.accounts", "client int, slot int, balance bigint, note blob, PRIMARY KEY (client, slot)")
}

func runClients(j job) measurement {
	return drive(j, func(id int) operation {
		session := connect(j, func(config *gocql.ClusterConfig) {
			latency(config)
			config.Timeout = clientTimeout
		})
		return (&client{session: session, id: id, valueBytes: j.ValueBytes, balances: make([]int64, j.Rows)}).step
	})
}

// step repeats a failed operation, since until then the model cannot know whether a write took effect.
func (c *client) step() error {
	if c.unfinished == nil {
		c.unfinished = c.choose()
	}
	err := c.unfinished()
	if err == nil {
		c.unfinished = nil
	}
	return err
}

func (c *client) choose() operation {
	slot, balance := rand.IntN(len(c.balances)), rand.Int64()|1
	switch rand.IntN(4) {
	case 0:
		c.balances[slot] = balance
		note := noise[rand.IntN(len(noise)-c.valueBytes):][:c.valueBytes]
		return c.session.Query("INSERT INTO bench.accounts (client, slot, balance, note) VALUES (?, ?, ?, ?)", c.id, slot, balance, note).Exec
	case 1:
		c.balances[slot] = balance
		return c.session.Query("UPDATE bench.accounts SET balance = ? WHERE client = ? AND slot = ?", balance, c.id, slot).Exec
	case 2:
		c.balances[slot] = 0
		return c.session.Query("DELETE FROM bench.accounts WHERE client = ? AND slot = ?", c.id, slot).Exec
	default:
		return func() error { return c.read(slot) }
	}
}

func (c *client) read(from int) error {
	rows := c.session.Query("SELECT slot, balance FROM bench.accounts WHERE client = ? AND slot >= ? LIMIT ?", c.id, from, rowsPerRead).Iter()
	var slot int
	var balance int64
	right := true
	for expected, count := from, 0; expected < len(c.balances) && count < rowsPerRead; expected++ {
		if c.balances[expected] != 0 {
			right = right && rows.Scan(&slot, &balance) && slot == expected && balance == c.balances[expected]
			count++
		}
	}
	right = right && !rows.Scan(&slot, &balance)
	err := rows.Close()
	if err == nil && !right {
		fail("client %d read other rows from slot %d than it wrote", c.id, from)
	}
	return err
}
