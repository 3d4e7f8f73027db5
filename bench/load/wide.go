// Features on partitions of many rows: filtering, aggregates and batches.

package main

import (
	"math/rand/v2"

	"github.com/gocql/gocql"
)

const (
	wideColumns    = "pk int, g int, ck int, v int, PRIMARY KEY (pk, g, ck)"
	insertWide     = "INSERT INTO %s (pk, g, ck, v) VALUES (?, ?, ?, ?)"
	widePartitions = 4
	wideGroups     = 10
)

// fillWide gives each partition ten groups, and each group the values from zero up.
func fillWide(t featureTable) {
	perGroup := t.size / wideGroups
	fill(t.session, t.query(insertWide).Statement(), widePartitions*t.size, batchSize, func(i int) []any {
		return []any{i / t.size, i % t.size / perGroup, i % t.size, i % perGroup}
	})
}

func sumBelow(n int) int { return n * (n - 1) / 2 }

func filterRows(t featureTable, _ int) (operate, readBack operation) {
	perGroup := t.size / wideGroups
	return func() error {
		v := rand.IntN(perGroup)
		rows := t.query("SELECT ck FROM %s WHERE pk = ? AND v = ? ALLOW FILTERING", rand.IntN(widePartitions), v).Iter()
		found := scanInts(rows)
		return t.verify(rows.Close(), found, countFrom(v, perGroup))
	}, nil
}

func aggregateRows(t featureTable, _ int) (operate, readBack operation) {
	perGroup := t.size / wideGroups
	return func() error {
		var found [3]int
		query := t.query("SELECT count(*), sum(v), max(v) FROM %s WHERE pk = ?", rand.IntN(widePartitions))
		err := query.Scan(&found[0], &found[1], &found[2])
		return t.verify(err, found, [3]int{t.size, wideGroups * sumBelow(perGroup), perGroup - 1})
	}, nil
}

func groupRows(t featureTable, _ int) (operate, readBack operation) {
	perGroup := t.size / wideGroups
	return func() error {
		rows := t.query("SELECT sum(ck) FROM %s WHERE pk = ? GROUP BY g", rand.IntN(widePartitions)).Iter()
		found := scanInts(rows)
		return t.verify(rows.Close(), found, countFrom(sumBelow(perGroup), perGroup*perGroup))
	}, nil
}

// batchesOf writes `size` new rows at a time: a logged batch to as many partitions, an unlogged one to a single one.
func batchesOf(kind gocql.BatchType) func(featureTable, int) (operate, readBack operation) {
	return func(t featureTable, _ int) (operate, readBack operation) {
		insert := t.query(insertWide).Statement()
		var first, g int
		partition := func(i int) int {
			if kind == gocql.LoggedBatch {
				return first + i
			}
			return first
		}
		operate = func() error {
			first, g = rand.IntN(1<<30), rand.IntN(1<<30)
			batch := t.session.NewBatch(kind)
			for i := range t.size {
				batch.Query(insert, partition(i), g, i, i+1)
			}
			return t.session.ExecuteBatch(batch)
		}
		return operate, func() error {
			var v int
			err := t.query("SELECT v FROM %s WHERE pk = ? AND g = ? AND ck = ?", partition(t.size-1), g, t.size-1).Scan(&v)
			return t.verify(err, v, t.size)
		}
	}
}
