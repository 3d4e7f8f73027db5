// The workloads for CQL's features. Each has a table of its own for each size, which is the job's `Rows`.

package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/gocql/gocql"
)

type feature struct {
	columns string
	derived string // creates an index or a view
	fill    func(featureTable)
	// worker returns the operation to measure. One that writes also returns a read of its last write.
	worker func(t featureTable, worker int) (operate, readBack operation)
}

var features = map[string]feature{
	"filter":           {wideColumns, "", fillWide, filterRows},
	"aggregate":        {wideColumns, "", fillWide, aggregateRows},
	"group-by":         {wideColumns, "", fillWide, groupRows},
	"full-scan":        {groupedColumns, "", fillGroups, scanTable},
	"index-read":       {groupedColumns, legacyIndex, fillGroups, findGroup(findInTable)},
	"index-write":      {groupedColumns, legacyIndex, fillGroups, moveToGroup(findInTable)},
	"sai-read":         {groupedColumns, attachedIndex, fillGroups, findGroup(findInTable)},
	"sai-range":        {groupedColumns, attachedIndex, fillGroups, findGroupRange},
	"sai-write":        {groupedColumns, attachedIndex, fillGroups, moveToGroup(findInTable)},
	"view-read":        {groupedColumns, view, fillGroups, findGroup(findInView)},
	"view-write":       {groupedColumns, view, fillGroups, moveToGroup(findInView)},
	"collection-read":  {documentColumns, "", fillDocuments, readsBy(featureTable.checkMap)},
	"collection-write": {documentColumns, "", nil, writesBy(featureTable.writeMap)},
	"json-read":        {documentColumns, "", fillDocuments, readsBy(featureTable.checkJSON)},
	"json-write":       {documentColumns, "", nil, writesBy(featureTable.writeJSON)},
	"unprepared-read":  {documentColumns, "", fillDocuments, readsBy(featureTable.checkUnprepared)},
	"unprepared-write": {documentColumns, "", nil, writesBy(featureTable.writeUnprepared)},
	"logged-batch":     {wideColumns, "", nil, batchesOf(gocql.LoggedBatch)},
	"unlogged-batch":   {wideColumns, "", nil, batchesOf(gocql.UnloggedBatch)},
	"ddl":              {groupedColumns, "", nil, changeSchema},
}

type featureTable struct {
	session *gocql.Session
	name    string
	size    int
	workers int
}

func newFeatureTable(session *gocql.Session, j job) featureTable {
	return featureTable{session, fmt.Sprintf("bench.%s_%d", strings.ReplaceAll(j.Name, "-", "_"), j.Rows), j.Rows, j.Workers}
}

func (f feature) prepare(session *gocql.Session, j job) {
	t := newFeatureTable(session, j)
	createTable(session, t.name, f.columns)
	derive(session, t.name, f.derived)
	if f.fill != nil {
		f.fill(t)
	}
	if operate, readBack := f.worker(t, 0); readBack == nil {
		eventually(operate)
	}
}

func (f feature) run(j job) measurement {
	t := newFeatureTable(connect(j, throughput), j)
	var check operation
	result := drive(j, func(worker int) operation {
		operate, readBack := f.worker(t, worker)
		check = readBack
		return operate
	})
	// One worker's last write is enough, since the read is charged to the server. One that failed may not show.
	if check != nil && result.FirstError == "" {
		must(check())
	}
	return result
}

// derive creates a table's index or view, if it has one.
func derive(session *gocql.Session, table, statement string) {
	if statement != "" {
		must(session.Query(fmt.Sprintf(statement, table)).Exec())
	}
}

// query takes a statement in which %s stands for the table.
func (t featureTable) query(statement string, values ...any) *gocql.Query {
	return t.session.Query(fmt.Sprintf(statement, t.name), values...)
}

// verify passes on the server's error. Without one, the answer must be the expected one.
func (t featureTable) verify(err error, found, expected any) error {
	if err == nil && !reflect.DeepEqual(found, expected) {
		fail("%s gave %.200s, not %.200s", t.name, fmt.Sprint(found), fmt.Sprint(expected))
	}
	return err
}

// changeSchema creates a table of `size` columns, adds one, reads it, and drops the table.
func changeSchema(t featureTable, worker int) (operate, readBack operation) {
	t.name += fmt.Sprintf("_%d", worker)
	columns := "pk int PRIMARY KEY"
	for i := 1; i < t.size; i++ {
		columns += fmt.Sprintf(", c%d text", i)
	}
	return func() error {
		must(t.query("CREATE TABLE %s (" + columns + ")").Exec())
		must(t.query("ALTER TABLE %s ADD added int").Exec())
		rows := t.query(unprepared + "SELECT * FROM %s WHERE pk = 0").Iter()
		must(t.verify(rows.Close(), len(rows.Columns()), t.size+1))
		return t.query("DROP TABLE %s").Exec()
	}, nil
}
