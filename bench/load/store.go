// A table of samples, in whichever database the job names.

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gocql/gocql"
)

type sampleStore interface {
	create()
	// write is one request.
	write(series int64, samples []sample) error
	// read decodes the samples from one time to another, inclusive and in order, and appends them to `into`.
	read(series, fromMs, toMs int64, into []sample) ([]sample, error)
	// count asks for the same, and decodes nothing.
	count(series, fromMs, toMs int64) (int, error)
}

// maxSamplesRead fit in one answer of either database.
const maxSamplesRead = 5000

func openStore(j job, tune func(*gocql.ClusterConfig)) sampleStore {
	set := named(dataSets, j.DataSet)
	if j.Collection != "" {
		return openMongoStore(j, set)
	}
	var names []string
	for _, c := range set.columns {
		names = append(names, c.name)
	}
	table, values := "bench."+j.Table, strings.Join(names, ", ")
	return cqlStore{
		job:     j,
		set:     set,
		session: connect(j, tune),
		insert:  fmt.Sprintf("INSERT INTO %s (%s, at, %s) VALUES (?, ?%s)", table, set.keyName, values, strings.Repeat(", ?", columnCount)),
		slice:   fmt.Sprintf("SELECT at, %s FROM %s WHERE %s = ? AND at >= ? AND at <= ?", values, table, set.keyName),
	}
}

type cqlStore struct {
	job           job
	set           dataSet
	session       *gocql.Session
	insert, slice string
}

func (s cqlStore) create() {
	createKeyspace(s.job)
	columns := fmt.Sprintf("%s %s, at timestamp", s.set.keyName, s.set.keyType)
	for _, c := range s.set.columns {
		columns += fmt.Sprintf(", %s %s", c.name, c.cqlType)
	}
	const statement = "CREATE TABLE IF NOT EXISTS bench.%s (%s, PRIMARY KEY (%s, at)) %s"
	must(s.session.Query(fmt.Sprintf(statement, s.job.Table, columns, s.set.keyName, s.job.TableOptions)).Exec())
}

func (s cqlStore) write(series int64, samples []sample) error {
	key := s.set.key(series)
	bind := func(one sample) []any {
		values := append(make([]any, 0, 2+columnCount), key, one.AtMs)
		for i, c := range s.set.columns {
			values = append(values, c.typed(one.Values[i]))
		}
		return values
	}
	if len(samples) == 1 {
		return s.session.Query(s.insert, bind(samples[0])...).Exec()
	}
	batch := s.session.NewBatch(gocql.UnloggedBatch)
	for _, one := range samples {
		batch.Query(s.insert, bind(one)...)
	}
	return s.session.ExecuteBatch(batch)
}

func (s cqlStore) query(series, fromMs, toMs int64) *gocql.Iter {
	return s.session.Query(s.slice, s.set.key(series), fromMs, toMs).PageSize(maxSamplesRead).Iter()
}

func (s cqlStore) count(series, fromMs, toMs int64) (int, error) {
	rows := s.query(series, fromMs, toMs)
	return rows.NumRows(), rows.Close()
}

func (s cqlStore) read(series, fromMs, toMs int64, into []sample) ([]sample, error) {
	var one sample
	var cells [columnCount]cqlCell
	targets := []any{&one.AtMs}
	for i, c := range s.set.columns {
		targets = append(targets, cells[i].target(c))
	}
	rows := s.query(series, fromMs, toMs)
	for rows.Scan(targets...) {
		for i, c := range s.set.columns {
			one.Values[i] = cells[i].number(c)
		}
		into = append(into, one)
	}
	return into, rows.Close()
}

// A cqlCell has a place for the driver to decode each type into.
type cqlCell struct {
	double  float64
	integer int64
	boolean bool
	text    string
}

func (cell *cqlCell) target(c column) any {
	switch c.cqlType {
	case "int", "bigint":
		return &cell.integer
	case "boolean":
		return &cell.boolean
	case "text":
		return &cell.text
	}
	return &cell.double
}

func (cell *cqlCell) number(c column) float64 {
	switch {
	case c.labels != nil:
		return float64(slices.Index(c.labels, cell.text))
	case cell.boolean:
		return 1
	}
	return cell.double + float64(cell.integer)
}
