// Features on a table of small partitions that fall into groups of ten: full scans, indexes and views.

package main

import (
	"math/rand/v2"
	"slices"
)

const (
	groupedColumns = "pk int PRIMARY KEY, g int, v int"
	legacyIndex    = "CREATE INDEX ON %s (g)"
	attachedIndex  = "CREATE INDEX ON %s (g) USING 'sai'"
	view           = "CREATE MATERIALIZED VIEW %[1]s_by_g AS SELECT * FROM %[1]s WHERE g IS NOT NULL AND pk IS NOT NULL PRIMARY KEY (g, pk)"
	findInTable    = "SELECT v FROM %s WHERE g = ?"
	findInView     = "SELECT v FROM %s_by_g WHERE g = ?"
	insertGrouped  = "INSERT INTO %s (pk, g, v) VALUES (?, ?, ?)"
)

func fillGroups(t featureTable) {
	fill(t.session, t.query(insertGrouped).Statement(), t.size, batchSize, func(i int) []any {
		return []any{i, i / liveCount, i}
	})
}

// expectValues takes the rows in any order.
func (t featureTable) expectValues(expected []int, statement string, values ...any) error {
	rows := t.query(statement, values...).Iter()
	found := scanInts(rows)
	slices.Sort(found)
	return t.verify(rows.Close(), found, expected)
}

func scanTable(t featureTable, _ int) (operate, readBack operation) {
	all := make([]int, t.size)
	for i := range all {
		all[i] = i
	}
	return func() error { return t.expectValues(all, "SELECT v FROM %s") }, nil
}

func findGroup(statement string) func(featureTable, int) (operate, readBack operation) {
	return func(t featureTable, _ int) (operate, readBack operation) {
		return func() error {
			g := rand.IntN(t.size / liveCount)
			return t.expectValues(countFrom(g*liveCount, 1), statement, g)
		}, nil
	}
}

func findGroupRange(t featureTable, _ int) (operate, readBack operation) {
	return func() error {
		g := rand.IntN(t.size/liveCount - 1)
		expected := slices.Concat(countFrom(g*liveCount, 1), countFrom((g+1)*liveCount, 1))
		return t.expectValues(expected, "SELECT v FROM %s WHERE g >= ? AND g < ?", g, g+2)
	}, nil
}

// moveToGroup overwrites the indexed column, so that each write adds an entry and outdates another.
func moveToGroup(find string) func(featureTable, int) (operate, readBack operation) {
	return func(t featureTable, worker int) (operate, readBack operation) {
		var pk, g int
		operate = func() error {
			pk, g = rand.IntN(t.size/t.workers)*t.workers+worker, -1-rand.IntN(1<<31)
			return t.query(insertGrouped, pk, g, pk).Exec()
		}
		return operate, func() error { return t.expectValues([]int{pk}, find, g) }
	}
}
