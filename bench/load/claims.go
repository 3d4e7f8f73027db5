// One queue shared by all workers. Each pushes a job, claims one near the head for a limited time, and deletes it.

package main

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"
)

const (
	claimSeconds  = 10
	claimAttempts = 100
	pushJob       = "INSERT INTO bench.jobs (queue, position, ready) VALUES (0, ?, true)"
	peekJobs      = "SELECT position, ready, owner FROM bench.jobs WHERE queue = ? LIMIT ?"
	ownJob        = "UPDATE bench.jobs USING TTL ? SET owner = ? WHERE queue = ? AND position = ?"
	claimJob      = ownJob + " IF ready = true AND owner = null"
	deleteJob     = "DELETE FROM bench.jobs WHERE queue = 0 AND position = ?"
)

// ageJobs leaves what finished jobs leave, far faster than conditional writes could, before every live position.
func ageJobs(session *gocql.Session, j job) {
	createTable(session, "bench.jobs", "queue int, position bigint, ready boolean, owner int, PRIMARY KEY (queue, position)")
	const step = 10 * batchSize * batchesInFlight
	for first := j.First; first < j.Rows; first += step {
		count := min(step, j.Rows-first)
		position := func(i int) []any { return []any{first + i} }
		fill(session, pushJob, count, batchSize, position)
		fill(session, ownJob, count, batchSize, func(i int) []any { return []any{claimSeconds, 0, 0, first + i} })
		fill(session, deleteJob, count, batchSize, position)
	}
}

func runClaims(j job) measurement {
	session := connect(j, latency)
	var tail atomic.Int64
	tail.Store(time.Now().UnixMicro())
	var claimedAt sync.Map
	return drive(j, func(consumer int) operation {
		return func() error {
			if err := session.Query(pushJob, tail.Add(1)).Exec(); err != nil {
				return err
			}
			for range claimAttempts {
				free, err := freeJobs(session, 2*j.Workers)
				if err != nil {
					return err
				}
				if len(free) == 0 {
					continue
				}
				position, asked := free[rand.IntN(len(free))], time.Now()
				won, err := session.Query(claimJob, claimSeconds, consumer, 0, position).MapScanCAS(map[string]any{})
				if err != nil {
					return err
				}
				if !won {
					continue
				}
				// A TTL counts from the start of the second.
				if earlier, again := claimedAt.Swap(position, asked); again && time.Since(earlier.(time.Time)).Seconds() < claimSeconds-1 {
					fail("job %d was claimed twice", position)
				}
				return session.Query(deleteJob, position).Exec()
			}
			return fmt.Errorf("no job was won in %d attempts", claimAttempts)
		}
	})
}

func freeJobs(session *gocql.Session, limit int) (free []int64, err error) {
	rows := session.Query(peekJobs, 0, limit).Iter()
	var position int64
	var ready bool
	var owner *int
	for rows.Scan(&position, &ready, &owner) {
		if ready && owner == nil {
			free = append(free, position)
		}
	}
	return free, rows.Close()
}
