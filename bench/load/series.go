// Slices of consecutive rows from the partitions of a time series.

package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/gocql/gocql"
)

const readingsPerSensor = 1000

func sensors(j job) int {
	return max(1, j.Rows/readingsPerSensor)
}

func timeOf(index int) int64 {
	return 1_700_000_000_000 + int64(index)*1000
}

func readingOf(sensor, index int) float64 {
	return float64((sensor*7919+index*104729)%10000) / 100
}

func fillSeries(session *gocql.Session, j job) {
	createTable(session, j.table(), "sensor int, at bigint, reading double, PRIMARY KEY (sensor, at)")
	insert := fmt.Sprintf("INSERT INTO %s (sensor, at, reading) VALUES (?, ?, ?)", j.table())
	fill(session, insert, sensors(j)*readingsPerSensor, 100, func(i int) []any {
		sensor, index := i/readingsPerSensor, i%readingsPerSensor
		return []any{sensor, timeOf(index), readingOf(sensor, index)}
	})
}

func slicesOf(length int) func(job) measurement {
	return func(j job) measurement {
		session := connect(j, throughput)
		query := fmt.Sprintf("SELECT at, reading FROM %s WHERE sensor = ? AND at >= ? AND at < ?", j.table())
		return drive(j, func(int) operation {
			var at int64
			var reading float64
			columns := []any{&at, &reading}
			return func() error {
				sensor, first := rand.IntN(sensors(j)), rand.IntN(readingsPerSensor-length+1)
				rows := session.Query(query, sensor, timeOf(first), timeOf(first+length)).Iter()
				index := first
				for ; rows.Scan(columns...); index++ {
					if at != timeOf(index) || reading != readingOf(sensor, index) {
						fail("reading %d of sensor %d is (%d, %v)", index, sensor, at, reading)
					}
				}
				err := rows.Close()
				if err == nil && index-first != length {
					fail("a slice has %d rows, not %d", index-first, length)
				}
				return err
			}
		})
	}
}
