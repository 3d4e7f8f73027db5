// Where the live data lies around the dead entries, and the reads that must get past them to reach it.

package main

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/gocql/gocql"
	"github.com/twmb/murmur3"
)

const liveCount = 10

// In statements, %s stands for the table.
type layout struct {
	columns    string
	derived    string // creates an index or a view
	insertLive string
	live       [][]any
	deadKey    func(i int) any
	reads      []read
}

type read struct {
	direction string
	statement string
	values    []any
	nowhere   []any // values that match nothing, to prepare the statement without touching a dead entry
	scan      func(*gocql.Iter) []int
	expected  []int
}

// rowsLayout puts live rows on both sides of the dead ones. Each read starts at the first dead row on its way.
// Dead rows have even keys, so that the range deletions over them do not touch and cannot merge.
func rowsLayout(dead int) layout {
	end := 2 * dead
	before, after := countFrom(-1, -1), countFrom(end, 1)
	return layout{
		columns:    "pk int, ck int, v int, PRIMARY KEY (pk, ck)",
		insertLive: "INSERT INTO %s (pk, ck, v) VALUES (0, ?, ?)",
		live:       keysAndValues(slices.Concat(before, after)),
		deadKey:    func(i int) any { return 2 * i },
		reads: []read{
			{"forward", "SELECT v FROM %s WHERE pk = ? AND ck >= ? LIMIT 10", []any{0, 0}, []any{1, 0}, scanInts, after},
			{"reversed", "SELECT v FROM %s WHERE pk = ? AND ck < ? ORDER BY ck DESC LIMIT 10", []any{0, end}, []any{1, 0}, scanInts, before},
		},
	}
}

func mapLayout(dead int) layout {
	live := countFrom(dead, 1)
	return layout{
		columns:    "pk int PRIMARY KEY, m map<int, int>",
		insertLive: "UPDATE %s SET m[?] = ? WHERE pk = 0",
		live:       keysAndValues(live),
		deadKey:    func(i int) any { return i },
		reads:      []read{{"forward", "SELECT m FROM %s WHERE pk = ? LIMIT 10", []any{0}, []any{1}, scanMapValues, live}},
	}
}

// partitionsLayout keeps alive the partitions with the highest tokens.
// Its keys are ASCII, on which Cassandra's Murmur3 agrees with the standard one.
func partitionsLayout(dead int) layout {
	type partition struct {
		key   string
		token int64
	}
	ring := make([]partition, dead+liveCount)
	for i := range ring {
		key := strconv.Itoa(i)
		ring[i] = partition{key, tokenOf(key)}
	}
	slices.SortFunc(ring, func(a, b partition) int { return cmp.Compare(a.token, b.token) })
	var live [][]any
	for i, partition := range ring[dead:] {
		live = append(live, []any{partition.key, i})
	}
	statement := "SELECT v FROM %s WHERE token(pk) > ? LIMIT 10"
	return layout{
		columns:    "pk text PRIMARY KEY, v int",
		insertLive: "INSERT INTO %s (pk, v) VALUES (?, ?)",
		live:       live,
		deadKey:    func(i int) any { return ring[i].key },
		reads:      []read{{"forward", statement, []any{math.MinInt64}, []any{math.MaxInt64}, scanInts, countFrom(0, 1)}},
	}
}

// groupLayout gives dead and live partitions the same value of `g`, by which the read asks for them.
func groupLayout(derived, statement string) func(int) layout {
	live := countFrom(-liveCount, 1)
	scanSorted := func(rows *gocql.Iter) []int { return slices.Sorted(slices.Values(scanInts(rows))) }
	return func(int) layout {
		return layout{
			columns:    groupedColumns,
			derived:    derived,
			insertLive: "INSERT INTO %s (pk, g, v) VALUES (?, 0, ?)",
			live:       keysAndValues(live),
			deadKey:    func(i int) any { return i },
			reads:      []read{{"forward", statement, []any{0}, []any{1}, scanSorted, live}},
		}
	}
}

func countFrom(first, step int) []int {
	numbers := make([]int, liveCount)
	for i := range numbers {
		numbers[i] = first + i*step
	}
	return numbers
}

func keysAndValues(keys []int) (rows [][]any) {
	for _, key := range keys {
		rows = append(rows, []any{key, key})
	}
	return rows
}

func scanInts(rows *gocql.Iter) (values []int) {
	for value := 0; rows.Scan(&value); {
		values = append(values, value)
	}
	return values
}

func scanMapValues(rows *gocql.Iter) []int {
	var elements map[int]int
	rows.Scan(&elements)
	return slices.Sorted(maps.Values(elements))
}

// tokenOf holds for ASCII keys, since Cassandra's Murmur3 takes bytes as signed.
func tokenOf(key string) int64 {
	token, _ := murmur3.StringSum128(key)
	return int64(token)
}
