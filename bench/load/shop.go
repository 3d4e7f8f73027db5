// The workloads on the orders. Some customers are asked for far more often than others.

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"
)

const (
	ordersPerSlice = 20
	orderKey       = "email = ? AND placed = ? AND reference = ?"
)

func createOrders(session *gocql.Session, j job) {
	const statement = "CREATE TABLE %s (%s) WITH CLUSTERING ORDER BY (placed DESC, reference ASC)"
	must(session.Query(fmt.Sprintf(statement, j.table(), orderColumns)).Exec())
}

// loadOrders inserts each order singly and in a shuffled order, so that partitions are spread over the files.
func loadOrders(j job) measurement {
	session := connect(j, throughput)
	markers := strings.Repeat(", ?", strings.Count(orderFields, ","))
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", j.table(), orderFields, markers)
	var all []order
	for customer, count := range ordersPerCustomer(j.Rows) {
		for number := range count {
			all = append(all, order{customer, number})
		}
	}
	rand.New(rand.NewPCG(3, 3)).Shuffle(len(all), func(a, b int) { all[a], all[b] = all[b], all[a] })
	var written atomic.Int64
	result := drive(j, func(next int) operation {
		return func() error {
			if next >= len(all) {
				return errFinished
			}
			row := all[next].row(0)
			err := session.Query(insert, row.values()...).Exec()
			if err == nil {
				next += j.Workers
				for _, c := range row {
					written.Add(int64(len(c)))
				}
			}
			return err
		}
	})
	result.Bytes = written.Load()
	return result
}

// skewedCustomers gives about two thirds of the requests to a tenth of the customers.
func skewedCustomers(customers int) func() int {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(rand.Uint64(), 0)), 1.1, 50, uint64(customers-1))
	return func() int { return int(zipf.Uint64()) }
}

// checkOrders expects a customer's orders from `newest` down, none older than `leastRevision`.
func checkOrders(query *gocql.Query, newest order, wanted int, leastRevision uint64) error {
	rows := query.Iter()
	found := make(cells, len(rows.Columns()))
	targets := found.targets()
	count := 0
	for ; rows.Scan(targets...); count++ {
		o := order{newest.customer, newest.number - count}
		revision := binary.BigEndian.Uint64(found[len(found)-1])
		if revision < leastRevision || !slices.EqualFunc(found, o.row(revision), func(a, b cell) bool { return bytes.Equal(a, b) }) {
			fail("order %v is stale or damaged: %q", o, found)
		}
	}
	err := rows.Close()
	if err == nil && count != wanted {
		fail("there are %d orders from %v, not %d", count, newest, wanted)
	}
	return err
}

func runOrderSlices(j job) measurement {
	session, counts := connect(j, throughput), ordersPerCustomer(j.Rows)
	newest := fmt.Sprintf("SELECT %s FROM %s WHERE email = ? LIMIT %d", orderFields, j.table(), ordersPerSlice)
	return drive(j, func(int) operation {
		pick := skewedCustomers(len(counts))
		return func() error {
			customer := pick()
			count := counts[customer]
			return checkOrders(session.Query(newest, emailOf(customer)), order{customer, count - 1}, min(count, ordersPerSlice), 0)
		}
	})
}

// orderReadsAndWrites takes a revision as its write's timestamp, so that of two that race, the higher one stays.
func orderReadsAndWrites(writeShare float64) func(job) measurement {
	return func(j job) measurement {
		session, counts := connect(j, throughput), ordersPerCustomer(j.Rows)
		find := fmt.Sprintf("SELECT %s FROM %s WHERE %s", orderFields, j.table(), orderKey)
		update := fmt.Sprintf("UPDATE %s SET status = ?, revision = ? WHERE %s", j.table(), orderKey)
		acknowledged := make([][]atomic.Uint64, len(counts))
		for customer, count := range counts {
			acknowledged[customer] = make([]atomic.Uint64, count)
		}
		var lastRevision atomic.Uint64
		lastRevision.Store(uint64(time.Now().UnixMicro()))
		return drive(j, func(int) operation {
			pick := skewedCustomers(len(counts))
			return func() error {
				customer := pick()
				o := order{customer, rand.IntN(counts[customer])}
				key, known := o.row(0)[:orderKeyFields], &acknowledged[customer][o.number]
				if rand.Float64() >= writeShare {
					return checkOrders(session.Query(find, key.values()...), o, 1, known.Load())
				}
				revision := lastRevision.Add(1)
				err := session.Query(update, append(orderState(revision), key...).values()...).WithTimestamp(int64(revision)).Exec()
				if err == nil {
					known.Store(revision)
				}
				return err
			}
		})
	}
}
