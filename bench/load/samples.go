// What the time-series data sets have in common. A series follows from its number, so any reader can check it.

package main

import (
	"math"
	"math/rand/v2"
)

const (
	samplesPerSeries = 2000
	columnCount      = 5
	firstStartMs     = 1_767_225_600_000
	dayMs            = 86_400_000
)

// A sample holds each value as a number, so that a million of them cost the garbage collector nothing.
type sample struct {
	AtMs   int64                `json:"atMs"`
	Values [columnCount]float64 `json:"values"`
}

type column struct {
	name    string
	cqlType string
	labels  []string // the values of a text column
}

// typed is a value as both drivers take it.
func (c column) typed(value float64) any {
	switch c.cqlType {
	case "int":
		return int32(value)
	case "bigint":
		return int64(value)
	case "boolean":
		return value != 0
	case "text":
		return c.labels[int(value)]
	}
	return value
}

type dataSet struct {
	keyName, keyType string
	key              func(series int64) any
	columns          [columnCount]column
	// source returns what gives the samples of one series, in order of time.
	source func(random *rand.Rand, startMs int64) func() sample
}

var dataSets = map[string]dataSet{"vehicles": vehicles, "trades": trades, "unseen": unseen}

func (d dataSet) open(series int64) func() sample {
	random := rand.New(rand.NewPCG(uint64(series), 0x5e71e5))
	return d.source(random, firstStartMs+random.Int64N(dayMs))
}

// stored returns the samples of the series that `fillSamples` writes.
func (d dataSet) stored(rows int) [][]sample {
	all := make([][]sample, max(1, rows/samplesPerSeries))
	for series := range all {
		all[series] = take(d.open(int64(series)), samplesPerSeries)
	}
	return all
}

func take(next func() sample, count int) []sample {
	samples := make([]sample, count)
	for i := range samples {
		samples[i] = next()
	}
	return samples
}

func rounded(value float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(value*scale) / scale
}
