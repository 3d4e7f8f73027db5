// The time-series workloads, the same for every database. A job's Limit is the samples in one request.

package main

import (
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// fillSamples writes all series side by side, each in order of time.
func fillSamples(j job) any {
	store := openStore(j, throughput)
	store.create()
	if j.Rows == 0 {
		return nil
	}
	all := named(dataSets, j.DataSet).stored(j.Rows)
	var group errgroup.Group
	for worker := range j.Workers {
		group.Go(func() error {
			for first := 0; first < samplesPerSeries; first += j.Limit {
				for series := worker; series < len(all); series += j.Workers {
					if err := store.write(int64(series), all[series][first:min(first+j.Limit, samplesPerSeries)]); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	must(group.Wait())
	for _, series := range []int{0, len(all) - 1} {
		_, err := readBack(store, int64(series), all[series], nil)
		must(err)
	}
	return nil
}

// readBack reads the time that `expected` spans, which must hold just that. It reuses `buffer`.
func readBack(store sampleStore, series int64, expected, buffer []sample) ([]sample, error) {
	found, err := store.read(series, expected[0].AtMs, expected[len(expected)-1].AtMs, buffer[:0])
	if err == nil && !slices.Equal(found, expected) {
		fail("series %d gave %d samples that are not the %d written from %v", series, len(found), len(expected), expected[0])
	}
	return found, err
}

func pickSlice(all [][]sample, length int) (int64, []sample) {
	series := rand.IntN(len(all))
	return int64(series), all[series][rand.IntN(samplesPerSeries-length+1):][:length]
}

func decodeSlices(store sampleStore, all [][]sample, length int) operation {
	var buffer []sample
	return func() (err error) {
		series, expected := pickSlice(all, length)
		buffer, err = readBack(store, series, expected, buffer)
		return err
	}
}

func countSlices(store sampleStore, all [][]sample, length int) operation {
	return func() error {
		series, expected := pickSlice(all, length)
		count, err := store.count(series, expected[0].AtMs, expected[length-1].AtMs)
		if err == nil && count != length {
			fail("a slice of series %d has %d samples, not %d", series, count, length)
		}
		return err
	}
}

func runSampleReads(j job) measurement {
	tune := throughput
	if j.Rate > 0 {
		tune = latency
	}
	store, all := openStore(j, tune), named(dataSets, j.DataSet).stored(j.Rows)
	return drive(j, func(int) operation { return decodeSlices(store, all, j.Limit) })
}

// timeSampleReads returns one client's median milliseconds at each length. The reads take turns, so noise hits all alike.
func timeSampleReads(j job) any {
	store, all := openStore(j, latency), named(dataSets, j.DataSet).stored(j.Rows)
	var reads []operation
	for _, length := range j.Lengths {
		reads = append(reads, decodeSlices(store, all, length), countSlices(store, all, length))
	}
	times := make([][]float64, len(reads))
	for start := time.Now(); time.Since(start) < j.duration(); {
		for _, i := range rand.Perm(len(reads)) {
			began := time.Now()
			must(reads[i]())
			times[i] = append(times[i], time.Since(began).Seconds()*1000)
		}
	}
	var medians []map[string]float64
	for pair := range slices.Chunk(times, 2) {
		medians = append(medians, map[string]float64{"decoding": summarize(pair[0]).MedianMs, "counting": summarize(pair[1]).MedianMs})
	}
	return medians
}

// newSeries is one that nothing has written to.
func newSeries() int64 {
	return 1<<32 + rand.Int64N(1<<48)
}

// runIngest has each worker write one series after another, and afterwards reads back the last write of some.
func runIngest(j job) measurement {
	set, store := named(dataSets, j.DataSet), openStore(j, throughput)
	type written struct {
		series  int64
		samples []sample
	}
	last := make([]written, j.Workers)
	result := drive(j, func(worker int) operation {
		var series int64
		var next func() sample
		left := 0
		return func() error {
			if left < j.Limit {
				series, left = newSeries(), samplesPerSeries
				next = set.open(series)
			}
			left -= j.Limit
			samples := take(next, j.Limit)
			err := store.write(series, samples)
			if err == nil {
				last[worker] = written{series, samples}
			}
			return err
		}
	})
	for _, write := range last[:min(len(last), 8)] {
		if write.samples != nil {
			_, err := readBack(store, write.series, write.samples, nil)
			must(err)
		}
	}
	return result
}

// runPipeline writes a trip, reads it, writes it corrected to a second table and reads that, each by another client.
func runPipeline(j job) measurement {
	corrected := j
	corrected.Table += "_corrected"
	receiver, reader := openStore(j, throughput), openStore(j, throughput)
	corrector, reporter := openStore(corrected, throughput), openStore(corrected, throughput)
	return drive(j, func(int) operation {
		return func() error {
			trip := newSeries()
			samples := take(vehicles.open(trip), j.Limit)
			if err := receiver.write(trip, samples); err != nil {
				return err
			}
			found, err := readBack(reader, trip, samples, nil)
			if err != nil {
				return err
			}
			smoothSpeeds(found)
			if err := corrector.write(trip, found); err != nil {
				return err
			}
			_, err = readBack(reporter, trip, found, samples)
			return err
		}
	})
}

func smoothSpeeds(samples []sample) {
	for i := 1; i < len(samples); i++ {
		speed := &samples[i].Values[speedColumn]
		*speed = rounded((*speed+samples[i-1].Values[speedColumn])/2, 1)
	}
}
