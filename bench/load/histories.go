// The ways in which a table comes to hold dead entries. Each makes a careless design linear in their number.

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/gocql/gocql"
)

const (
	deadTable  = "bench.dead"
	cleanTable = "bench.clean"
	insertRow  = "INSERT INTO %s (pk, ck, v) VALUES (0, ?, 0)"
	deleteRow  = "DELETE FROM %s WHERE pk = 0 AND ck = ?"
	deleteKey  = "DELETE FROM %s WHERE pk = ?"
	batchSize  = 100
)

// The live data is written between `before` and `kill`, to both tables at once.
type history struct {
	layout       func(dead int) layout
	before, kill func(*builder)
}

var histories = map[string]history{
	"deleted-rows":  {rowsLayout, flushed(insertRow), each(deleteRow)},
	"queue":         {rowsLayout, func(*builder) {}, pushAndPop},
	"ttl-overwrite": {rowsLayout, flushed(insertRow), expire},
	"null-cells": {
		rowsLayout,
		flushed("UPDATE %s SET v = 0 WHERE pk = 0 AND ck = ?"),
		each("UPDATE %s SET v = null WHERE pk = 0 AND ck = ?"),
	},
	"late-rows":         {rowsLayout, deletePartition, each(insertRow + " USING TIMESTAMP 1")},
	"during-compaction": {rowsLayout, overlappingFiles, deleteDuringCompaction},
	"expired-rows":      {rowsLayout, func(*builder) {}, expire},
	"map-elements": {
		mapLayout,
		flushed("UPDATE %s SET m[?] = 0 WHERE pk = 0"),
		each("DELETE m[?] FROM %s WHERE pk = 0"),
	},
	"range-deletions": {rowsLayout, flushed(insertRow), deleteRanges},
	"dead-partitions": {
		partitionsLayout,
		flushed("INSERT INTO %s (pk, v) VALUES (?, 0)"),
		each(deleteKey),
	},
	"index":     deletedGroup(legacyIndex, findInTable),
	"sai":       deletedGroup(attachedIndex, findInTable),
	"view":      deletedGroup(view, findInView),
	"full-scan": deletedGroup("", findInTable+" ALLOW FILTERING"),
}

func deletedGroup(derived, statement string) history {
	return history{groupLayout(derived, statement), flushed("INSERT INTO %s (pk, g, v) VALUES (?, 0, 0)"), each(deleteKey)}
}

type builder struct {
	job
	layout
	session    *gocql.Session
	background sync.WaitGroup
}

// buildAndProbe has the reads prepared and warm beforehand, so that they start at the last acknowledgement.
func buildAndProbe(j job, h history) []comparison {
	b := &builder{job: j, layout: h.layout(j.Rows), session: connect(j, throughput)}
	tables := []string{deadTable, cleanTable}
	for _, table := range tables {
		must(b.session.Query("DROP MATERIALIZED VIEW IF EXISTS " + table + "_by_g").Exec())
		must(b.session.Query("DROP TABLE IF EXISTS " + table).Exec())
		createTable(b.session, table, b.columns)
		derive(b.session, table, b.derived)
	}
	probe := newProbe(j, b.layout)
	h.before(b)
	for _, table := range tables {
		fill(b.session, fmt.Sprintf(b.insertLive, table), len(b.live), batchSize, func(i int) []any { return b.live[i] })
	}
	probe.warm()
	announceStart()
	h.kill(b)
	defer b.background.Wait()
	return probe.measure()
}

// write runs a statement on `count` dead keys, from the one numbered `first`, `stride` apart.
func (b *builder) write(statement string, first, count, stride int) {
	fill(b.session, fmt.Sprintf(statement, deadTable), count, batchSize, func(i int) []any {
		return []any{b.deadKey(first + i*stride)}
	})
}

func (b *builder) nodetool(command string) {
	tool := exec.Command(b.Nodetool[0], slices.Concat(b.Nodetool[1:], []string{command, "bench"})...)
	tool.Stderr = os.Stderr
	must(tool.Run())
}

func each(statement string) func(*builder) {
	return func(b *builder) { b.write(statement, 0, b.Rows, 1) }
}

func flushed(statement string) func(*builder) {
	return func(b *builder) {
		each(statement)(b)
		b.nodetool("flush")
	}
}

func pushAndPop(b *builder) {
	const step = batchSize * batchesInFlight
	for first := 0; first < b.Rows; first += step {
		b.write(insertRow, first, min(step, b.Rows-first), 1)
		b.write(deleteRow, first, min(step, b.Rows-first), 1)
	}
}

// expire returns when the last row has expired: at the next whole second.
func expire(b *builder) {
	each(insertRow + " USING TTL 1")(b)
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + 2*time.Millisecond)))
}

func deletePartition(b *builder) {
	must(b.session.Query("DELETE FROM " + deadTable + " USING TIMESTAMP 2 WHERE pk = 0").Exec())
	b.nodetool("flush")
}

func overlappingFiles(b *builder) {
	for parity := range 2 {
		b.write(insertRow, parity, (b.Rows+1-parity)/2, 2)
		b.nodetool("flush")
	}
}

func deleteDuringCompaction(b *builder) {
	b.background.Go(func() { b.nodetool("compact") })
	each(deleteRow)(b)
}

func deleteRanges(b *builder) {
	fill(b.session, "DELETE FROM "+deadTable+" WHERE pk = 0 AND ck >= ? AND ck < ?", b.Rows, batchSize, func(i int) []any {
		return []any{2 * i, 2*i + 1}
	})
}
