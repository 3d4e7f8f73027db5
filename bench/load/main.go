// Command load does one job against a database, checks every answer, and prints what it measured as JSON.
// Its only argument is the job, as JSON. bench/target.ts is its caller.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gocql/gocql"
)

type job struct {
	Task       string // see perform
	Name       string
	Hosts      []string
	Replicas   int
	Nodetool   []string
	Seconds    float64
	Workers    int
	Rows       int
	First      int // the first row to write, where earlier jobs wrote some
	ValueBytes int
	Limit      int
	Trace      bool
	Rate       float64 // operations a second among all workers; as many as they can if zero
	OpenLoop   bool    // every operation that the rate calls for is made, and timed from when it was due
	Table      string  // if not the one named after the workload

	Compression string
	TLS         *struct{ CA, Username, Password string }

	// For time series.
	DataSet      string
	TableOptions string
	Collection   string // the kind of MongoDB collection, or none for CQL
	Lengths      []int
}

func (j job) duration() time.Duration {
	return time.Duration(j.Seconds * float64(time.Second))
}

func (j job) table() string {
	return "bench." + strings.ReplaceAll(cmp.Or(j.Table, "for-"+j.Name), "-", "_")
}

// A workload creates and fills its tables once, and is then run any number of times.
type workload struct {
	prepare func(*gocql.Session, job)
	run     func(job) measurement
}

var workloads = map[string]workload{
	"insert":      {createValues, runInserts},
	"read":        {fillValues, readsAndWrites(0)},
	"mix":         {fillValues, readsAndWrites(0.5)},
	"slice-30":    {fillSeries, slicesOf(30)},
	"slice-300":   {fillSeries, slicesOf(300)},
	"queue":       {fillQueues, runQueues},
	"conditional": {createValues, runConditionalWrites},
	"claims":      {ageJobs, runClaims},
	"vector":      {fillVectors, runVectorSearches},
	"clients":     {createAccounts, runClients},
	"samples":     {run: runSampleReads},
	"ingest":      {run: runIngest},
	"pipeline":    {run: runPipeline},
	"order-load":  {createOrders, loadOrders},
	"order-read":  {run: orderReadsAndWrites(0)},
	"order-slice": {run: runOrderSlices},
	"order-mix":   {run: orderReadsAndWrites(0.5)},
}

func main() {
	// The generator shares the machine with the server, so it spends memory to save CPU.
	debug.SetGCPercent(400)
	if len(os.Args) != 2 {
		fail("usage: load JOB")
	}
	for name, f := range features {
		workloads[name] = workload{f.prepare, f.run}
	}
	for name := range ycsbWorkloads {
		workloads[name] = workload{loadYCSB, runYCSB}
	}
	var j job
	must(json.Unmarshal([]byte(os.Args[1]), &j))
	must(json.NewEncoder(os.Stdout).Encode(perform(j)))
}

func perform(j job) any {
	switch j.Task {
	case "connect":
		connect(j, latency)
		return nil
	case "add-role":
		addRole(j)
		return nil
	case "prepare":
		createKeyspace(j)
		named(workloads, j.Name).prepare(connect(j, throughput), j)
		return nil
	case "run":
		return named(workloads, j.Name).run(j)
	case "build":
		createKeyspace(j)
		return buildAndProbe(j, named(histories, j.Name))
	case "probe":
		return newProbe(j, named(histories, j.Name).layout(j.Rows)).measure()
	case "await-up":
		awaitReplicasUp(j)
		return nil
	case "await-down":
		awaitReplicaDown(j)
		return nil
	case "fill-ledger":
		createKeyspace(j)
		fillLedger(j)
		return nil
	case "amend-ledger":
		amendLedger(j)
		return nil
	case "count-amended":
		return countAmended(j)
	case "list-noise":
		return noise
	case "list-samples":
		return named(dataSets, j.DataSet).stored(j.Rows)
	case "fill-samples":
		return fillSamples(j)
	case "time-samples":
		return timeSampleReads(j)
	case "checkpoint-mongo":
		return checkpointMongo(j)
	case "compact-mongo":
		return compactMongo(j)
	}
	fail("unknown task %q", j.Task)
	return nil
}

// announceStart lets the caller act between the preparations and the work: it answers by closing standard input.
func announceStart() {
	fmt.Println()
	_, err := io.Copy(io.Discard, os.Stdin)
	must(err)
}

func named[T any](all map[string]T, name string) T {
	found, ok := all[name]
	if !ok {
		fail("unknown name %q", name)
	}
	return found
}

func must(err error) {
	if err != nil {
		fail("%v", err)
	}
}

// fail ends the job: figures from a server that gave a wrong answer are worthless.
func fail(format string, values ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", values...)
	os.Exit(1)
}
