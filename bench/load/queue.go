// Queues in partitions, one for each worker. A job is a push, a read of the head, and its deletion.

package main

import (
	"github.com/gocql/gocql"
)

const (
	backlog = 10
	push    = "INSERT INTO bench.queue (queue, position, payload) VALUES (?, ?, ?)"
	peek    = "SELECT position FROM bench.queue WHERE queue = ? LIMIT 1"
	pop     = "DELETE FROM bench.queue WHERE queue = ? AND position = ?"
)

func fillQueues(session *gocql.Session, j job) {
	createTable(session, "bench.queue", "queue int, position bigint, payload blob, PRIMARY KEY (queue, position)")
	fill(session, push, j.Workers*backlog, backlog, func(i int) []any {
		return []any{i / backlog, i % backlog, noise[:j.ValueBytes]}
	})
}

// runQueues goes on where the last run stopped, so the queues age from run to run.
func runQueues(j job) measurement {
	session := connect(j, latency)
	return drive(j, func(queue int) operation {
		const unknown = -1
		head := int64(unknown)
		return func() error {
			expected := head
			head = unknown
			if expected == unknown {
				if err := session.Query(peek, queue).Scan(&expected); err != nil {
					return err
				}
			}
			if err := session.Query(push, queue, expected+backlog, noise[:j.ValueBytes]).Exec(); err != nil {
				return err
			}
			var found int64
			if err := session.Query(peek, queue).Scan(&found); err != nil {
				return err
			}
			if found != expected {
				fail("the head of queue %d is %d, not %d", queue, found, expected)
			}
			if err := session.Query(pop, queue, found).Exec(); err != nil {
				return err
			}
			head = found + 1
			return nil
		}
	})
}
