// Times the same read on the table with dead entries and on the clean one, in turns, so that noise hits both alike.

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gocql/gocql"
)

const (
	warmingReads = 1000
	maxPairs     = 2000
	traceWait    = 5 * time.Second
)

var tracedCount = regexp.MustCompile(`Read \d+ live rows and (\d+) tombstone cells`)

type timing struct {
	FirstMs  float64 `json:"firstMs"`
	MedianMs float64 `json:"medianMs"`
	MeanMs   float64 `json:"meanMs"`
}

type comparison struct {
	Direction  string `json:"direction"`
	Dead       timing `json:"dead"`
	Clean      timing `json:"clean"`
	TracedDead *int   `json:"tracedDead,omitempty"`
}

type probe struct {
	session  *gocql.Session
	reads    []read
	duration time.Duration
	traced   bool
}

func newProbe(j job, l layout) probe {
	p := probe{connect(j, latency), l.reads, j.duration(), j.Trace}
	for _, r := range p.reads {
		for _, table := range []string{deadTable, cleanTable} {
			eventually(p.session.Query(fmt.Sprintf(r.statement, table), r.nowhere...).Exec)
		}
	}
	return p
}

func (p probe) warm() {
	for i := range warmingReads {
		p.time(p.reads[i%len(p.reads)], cleanTable, nil)
	}
}

func (p probe) time(r read, table string, tracer gocql.Tracer) float64 {
	query := p.session.Query(fmt.Sprintf(r.statement, table), r.values...).Trace(tracer)
	start := time.Now()
	rows := query.Iter()
	elapsed := time.Since(start)
	found := r.scan(rows)
	must(rows.Close())
	if !slices.Equal(found, r.expected) {
		fail("%s gave %v, not %v", query.Statement(), found[:min(len(found), 2*liveCount)], r.expected)
	}
	return elapsed.Seconds() * 1000
}

func (p probe) measure() []comparison {
	dead, clean := make([][]float64, len(p.reads)), make([][]float64, len(p.reads))
	start := time.Now()
	for pair := 0; pair == 0 || (pair < maxPairs && time.Since(start) < p.duration); pair++ {
		for i, r := range p.reads {
			clean[i] = append(clean[i], p.time(r, cleanTable, nil))
			dead[i] = append(dead[i], p.time(r, deadTable, nil))
		}
	}
	results := make([]comparison, len(p.reads))
	for i, r := range p.reads {
		results[i] = comparison{r.direction, summarize(dead[i]), summarize(clean[i]), nil}
		if p.traced {
			results[i].TracedDead = new(p.traceDead(r))
		}
	}
	return results
}

func summarize(samples []float64) timing {
	total := 0.0
	for _, sample := range samples {
		total += sample
	}
	return timing{samples[0], slices.Sorted(slices.Values(samples))[len(samples)/2], total / float64(len(samples))}
}

type traceID []byte

func (id *traceID) Trace(session []byte) { *id = session }

// traceDead returns the dead entries that the server says it stepped over. Cassandra stores a trace after it answers.
func (p probe) traceDead(r read) int {
	var id traceID
	p.time(r, deadTable, &id)
	for start := time.Now(); time.Since(start) < traceWait; time.Sleep(50 * time.Millisecond) {
		events := p.session.Query("SELECT activity FROM system_traces.events WHERE session_id = ?", []byte(id)).Consistency(gocql.One).Iter()
		total, found := 0, false
		for activity := ""; events.Scan(&activity); {
			if match := tracedCount.FindStringSubmatch(activity); match != nil {
				count, err := strconv.Atoi(match[1])
				must(err)
				total, found = total+count, true
			}
		}
		must(events.Close())
		if found {
			return total
		}
	}
	fail("the trace does not count tombstones")
	return 0
}
