// Workloads on a table of one value per partition: inserts, point reads, overwrites, and conditional writes.

package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gocql/gocql"
)

const versionBytes = 8

// Batches stay under Cassandra's limit of 50 KiB for those that span partitions.
const batchBytes = 32 << 10

// noise is far larger than a compression block, so values cut from it at random do not compress.
var noise = func() []byte {
	pool := make([]byte, 8<<20)
	_, err := rand.NewChaCha8([32]byte{}).Read(pool)
	must(err)
	return pool
}()

// A value starts with its version, and the rest follows from key and version, so any reader can check it.
type valueTable struct {
	session      *gocql.Session
	size         int
	insert, find string
}

func newValueTable(session *gocql.Session, j job) valueTable {
	return valueTable{
		session: session,
		size:    j.ValueBytes,
		insert:  fmt.Sprintf("INSERT INTO %s (id, value) VALUES (?, ?)", j.table()),
		find:    fmt.Sprintf("SELECT value FROM %s WHERE id = ?", j.table()),
	}
}

func (t valueTable) body(id int64, version uint64) []byte {
	offset := ((uint64(id) ^ version) * 0x9e3779b97f4a7c15 >> 32) % uint64(len(noise)-t.size)
	return noise[offset:][:t.size-versionBytes]
}

func (t valueTable) value(id int64, version uint64) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, t.size), version), t.body(id, version)...)
}

func (t valueTable) write(id int64, version uint64) error {
	return t.session.Query(t.insert, id, t.value(id, version)).Exec()
}

// check reads a row, which must be whole and, unless `version` is zero, of that version.
func (t valueTable) check(id int64, version uint64) error {
	var value []byte
	if err := t.session.Query(t.find, id).Scan(&value); err != nil && !errors.Is(err, gocql.ErrNotFound) {
		return err
	}
	if len(value) != t.size {
		fail("row %d has %d bytes, not %d", id, len(value), t.size)
	}
	found := binary.BigEndian.Uint64(value)
	if (version != 0 && found != version) || !bytes.Equal(value[versionBytes:], t.body(id, found)) {
		fail("row %d is stale or damaged", id)
	}
	return nil
}

func createValues(session *gocql.Session, j job) {
	createTable(session, j.table(), "id bigint PRIMARY KEY, value blob")
}

func fillValues(session *gocql.Session, j job) {
	createValues(session, j)
	table := newValueTable(session, j)
	fill(session, table.insert, j.Rows, min(100, max(1, batchBytes/j.ValueBytes)), func(i int) []any {
		return []any{int64(i), table.value(int64(i), 1)}
	})
}

// runInserts writes new partitions, and afterwards reads back the last of each worker.
func runInserts(j job) measurement {
	table := newValueTable(connect(j, throughput), j)
	last := make([]int64, j.Workers)
	result := drive(j, func(worker int) operation {
		return func() error {
			id := rand.Int64()
			err := table.write(id, 1)
			if err == nil {
				last[worker] = id
			}
			return err
		}
	})
	for _, id := range last {
		if id != 0 {
			eventually(func() error { return table.check(id, 1) })
		}
	}
	return result
}

// readsAndWrites gives each worker rows of its own, so that it knows which version it must read.
func readsAndWrites(writeShare float64) func(job) measurement {
	return func(j job) measurement {
		if j.Rows < j.Workers {
			fail("%d workers need at least as many rows", j.Workers)
		}
		table := newValueTable(connect(j, throughput), j)
		versions := make([]uint64, j.Rows)
		return drive(j, func(worker int) operation {
			return func() error {
				id := int64(rand.IntN(j.Rows/j.Workers)*j.Workers + worker)
				if rand.Float64() >= writeShare {
					return table.check(id, versions[id])
				}
				versions[id] = rand.Uint64()
				err := table.write(id, versions[id])
				if err != nil {
					versions[id] = 0
				}
				return err
			}
		})
	}
}

// runConditionalWrites creates a row if it does not exist and then swaps its value, on keys that nobody contends for.
// Afterwards one of the rows must refuse a write that expects another value.
func runConditionalWrites(j job) measurement {
	table := newValueTable(connect(j, throughput), j)
	swap := fmt.Sprintf("UPDATE %s SET value = ? WHERE id = ? IF value = ?", j.table())
	expect := func(wanted bool, statement string, values ...any) error {
		applied, err := table.session.Query(statement, values...).MapScanCAS(map[string]any{})
		if err == nil && applied != wanted {
			fail("%s: applied is %v", statement, applied)
		}
		return err
	}
	swapped := make([]int64, j.Workers)
	result := drive(j, func(worker int) operation {
		var created int64
		return func() (err error) {
			id := created
			created = 0
			if id == 0 {
				id = rand.Int64()
				if err = expect(true, table.insert+" IF NOT EXISTS", id, table.value(id, 1)); err == nil {
					created = id
				}
			} else if err = expect(true, swap, table.value(id, 2), id, table.value(id, 1)); err == nil {
				swapped[worker] = id
			}
			return err
		}
	})
	if id := slices.Max(swapped); id != 0 {
		eventually(func() error { return expect(false, swap, table.value(id, 3), id, table.value(id, 1)) })
		eventually(func() error { return table.check(id, 2) })
	}
	return result
}
