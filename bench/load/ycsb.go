// YCSB's core workloads, by go-ycsb's generator and its Cassandra binding, which checks every value that it reads.
// This file adds what the binding lacks: scans, and a complaint about a row that is missing.

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sort"
	"strings"

	"github.com/gocql/gocql"
	"github.com/magiconair/properties"
	_ "github.com/pingcap/go-ycsb/db/cassandra"
	ycsbtimes "github.com/pingcap/go-ycsb/pkg/measurement"
	"github.com/pingcap/go-ycsb/pkg/prop"
	"github.com/pingcap/go-ycsb/pkg/util"
	_ "github.com/pingcap/go-ycsb/pkg/workload"
	"github.com/pingcap/go-ycsb/pkg/ycsb"
	"golang.org/x/sync/errgroup"
)

// These are the original YCSB's parameters. go-ycsb's own files choose keys uniformly, and scan one row.
var ycsbWorkloads = map[string]string{
	"ycsb-a": "readproportion=0.5 updateproportion=0.5",
	"ycsb-b": "readproportion=0.95 updateproportion=0.05",
	"ycsb-c": "readproportion=1",
	"ycsb-d": "readproportion=0.95 insertproportion=0.05 requestdistribution=latest",
	"ycsb-e": "scanproportion=0.95 insertproportion=0.05 maxscanlength=100",
	"ycsb-f": "readproportion=0.5 readmodifywriteproportion=0.5",
}

const (
	ycsbDefaults = "readproportion=0 updateproportion=0 requestdistribution=zipfian dataintegrity=true"
	maxRecords   = 1 << 30
	loaders      = 256
)

type ycsbTable struct {
	ycsb.DB
	session *gocql.Session
	ring    []string // the keys that there were at the start, in the order of their tokens
}

func ycsbSettings(j job, more string) *properties.Properties {
	all := fmt.Sprintf("cassandra.cluster=%s cassandra.keyspace=bench table=%s %s %s", j.Hosts[0], j.Table, ycsbDefaults, more)
	return properties.MustLoadString(strings.ReplaceAll(all, " ", "\n"))
}

func openYCSBTable(j job) *ycsbTable {
	binding, err := ycsb.GetDBCreator("cassandra").Create(ycsbSettings(j, ""))
	must(err)
	return &ycsbTable{DB: binding}
}

func newYCSBWorkload(settings *properties.Properties) ycsb.Workload {
	ycsbtimes.InitMeasure(settings)
	// It prints a greeting, and standard output is for the result.
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = os.Stderr
	core, err := ycsb.GetWorkloadCreator("core").Create(settings)
	must(err)
	return core
}

func ycsbKey(record int) string {
	return fmt.Sprint(prop.KeyPrefixDefault, util.Hash64(int64(record)))
}

func loadYCSB(_ *gocql.Session, j job) {
	table, core := openYCSBTable(j), newYCSBWorkload(ycsbSettings(j, fmt.Sprint("recordcount=", j.Rows)))
	var group errgroup.Group
	for worker := range loaders {
		group.Go(func() (err error) {
			thread := core.InitThread(context.Background(), worker, loaders)
			for record := worker; record < j.Rows && err == nil; record += loaders {
				err = core.DoInsert(thread, table)
			}
			return err
		})
	}
	must(group.Wait())
}

func runYCSB(j job) measurement {
	table := openYCSBTable(j)
	// Earlier rounds have added records, which this one's inserts must not overwrite.
	records := sort.Search(maxRecords, func(record int) bool {
		row, err := table.DB.Read(context.Background(), j.Table, ycsbKey(record), nil)
		must(err)
		return row == nil
	})
	if records < j.Rows {
		fail("record %d of %d is missing", records, j.Rows)
	}
	// Its Zipfian choice takes `insertcount` for the last record's number.
	settings := ycsbSettings(j, fmt.Sprintf("%s recordcount=%d insertcount=%d", ycsbWorkloads[j.Name], records, records-1))
	if settings.GetFloat64(prop.ScanProportion, 0) > 0 {
		table.prepareScans(j, records)
	}
	core := newYCSBWorkload(settings)
	return drive(j, func(worker int) operation {
		thread := core.InitThread(context.Background(), worker, j.Workers)
		return func() error { return core.DoTransaction(thread, table) }
	})
}

// Insert persists, since later reads count on the record.
func (t *ycsbTable) Insert(thread context.Context, table, key string, values map[string][]byte) error {
	eventually(func() error { return t.DB.Insert(thread, table, key, values) })
	return nil
}

func (t *ycsbTable) Read(thread context.Context, table, key string, fields []string) (map[string][]byte, error) {
	row, err := t.DB.Read(thread, table, key, fields)
	if err == nil && row == nil {
		fail("%s is missing", key)
	}
	return row, err
}

func byToken(a, b string) int {
	return cmp.Compare(tokenOf(a), tokenOf(b))
}

func (t *ycsbTable) prepareScans(j job, records int) {
	t.session = connect(j, throughput)
	for record := range records {
		t.ring = append(t.ring, ycsbKey(record))
	}
	slices.SortFunc(t.ring, byToken)
}

// Scan reads a range of tokens. The rows must be in order, leave out no known key, and have their own fields.
func (t *ycsbTable) Scan(_ context.Context, table, start string, limit int, fields []string) ([]map[string][]byte, error) {
	const statement = "SELECT ycsb_key, %s FROM bench.%s WHERE token(ycsb_key) >= token(?) LIMIT ?"
	rows := t.session.Query(fmt.Sprintf(statement, strings.Join(fields, ", "), table), start, limit).Iter()
	next, _ := slices.BinarySearchFunc(t.ring, start, byToken)
	found := make(cells, 1+len(fields))
	targets := found.targets()
	count, previous := 0, ""
	for ; rows.Scan(targets...); count++ {
		key := string(found[0])
		if next < len(t.ring) && key == t.ring[next] {
			next++
		} else if count == 0 || byToken(previous, key) >= 0 || (next < len(t.ring) && byToken(key, t.ring[next]) > 0) {
			fail("a scan from %s gave %s out of turn", start, key)
		}
		for i, value := range found[1:] {
			if int64(len(value)) != prop.FieldLengthDefault || !bytes.HasPrefix(value, []byte(key+":"+fields[i])) {
				fail("%s of %s is %q", fields[i], key, value)
			}
		}
		previous = key
	}
	err := rows.Close()
	if err == nil && (count > limit || (count < limit && next < len(t.ring))) {
		fail("a scan from %s gave %d rows, not %d", start, count, limit)
	}
	return nil, err
}
