// The loop behind every workload: each worker starts an operation when its last one has ended,
// and not before its turn if the job has a rate.

package main

import (
	"errors"
	"sync"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"
	"github.com/gocql/gocql"
)

type measurement struct {
	Operations int64   `json:"operations"`
	Seconds    float64 `json:"seconds"`
	P99Ms      float64 `json:"p99Ms"`
	MaxMs      float64 `json:"maxMs"`
	Timeouts   int     `json:"timeouts"`
	Errors     int     `json:"errors"`
	FirstError string  `json:"firstError"`
	Recall     float64 `json:"recall,omitempty"`
	Bytes      int64   `json:"bytes,omitempty"`
}

// An operation returns the server's error, which is counted. It calls fail on a wrong answer.
type operation func() error

// errFinished is how a worker says that it has nothing left to do.
var errFinished = errors.New("finished")

func drive(j job, newWorker func(worker int) operation) measurement {
	operations := make([]operation, j.Workers)
	for worker := range operations {
		operations[worker] = newWorker(worker)
	}
	var result measurement
	var lock sync.Mutex
	var workers sync.WaitGroup
	micros := hdrhistogram.New(1, time.Hour.Microseconds(), 3)
	announceStart()
	start := time.Now()
	for worker, operate := range operations {
		workers.Go(func() {
			for turn := worker; ; turn += j.Workers {
				began := j.awaitTurn(start, turn)
				if began.Sub(start) >= j.duration() {
					return
				}
				err := operate()
				if err == errFinished {
					return
				}
				took := time.Since(began)
				lock.Lock()
				must(micros.RecordValue(took.Microseconds()))
				result.count(err)
				lock.Unlock()
			}
		})
	}
	workers.Wait()
	result.Seconds = time.Since(start).Seconds()
	result.P99Ms = float64(micros.ValueAtQuantile(99)) / 1000
	result.MaxMs = float64(micros.Max()) / 1000
	return result
}

// awaitTurn returns the time from which the operation counts.
func (j job) awaitTurn(start time.Time, turn int) time.Time {
	if j.Rate > 0 {
		due := start.Add(min(time.Duration(float64(turn)/j.Rate*float64(time.Second)), j.duration()))
		time.Sleep(time.Until(due))
		if j.OpenLoop {
			return due
		}
	}
	return time.Now()
}

func (m *measurement) count(err error) {
	if err == nil {
		m.Operations++
		return
	}
	if m.FirstError == "" {
		m.FirstError = err.Error()
	}
	if isTimeout(err) {
		m.Timeouts++
	} else {
		m.Errors++
	}
}

func isTimeout(err error) bool {
	var read *gocql.RequestErrReadTimeout
	var write *gocql.RequestErrWriteTimeout
	return errors.Is(err, gocql.ErrTimeoutNoResponse) || errors.As(err, &read) || errors.As(err, &write)
}
