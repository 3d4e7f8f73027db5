// A tracker's readings of a trip: one a second, with the jitter of its clock and the noise of its sensors.

package main

import (
	"crypto/md5"
	"math"
	"math/rand/v2"
	"strconv"
)

const (
	metresPerDegree = 111_320
	speedColumn     = 2

	// Standard deviations.
	clockJitterMs    = 8
	positionNoiseM   = 1.5
	speedNoiseKmh    = 0.5
	fuelSloshPercent = 0.08
	engineNoiseRpm   = 20
)

var vehicles = dataSet{
	keyName: "trip",
	keyType: "uuid",
	key: func(series int64) any {
		id := md5.Sum(strconv.AppendInt(nil, series, 10))
		return id[:]
	},
	columns: [columnCount]column{
		{name: "latitude", cqlType: "double"},
		{name: "longitude", cqlType: "double"},
		{name: "speed", cqlType: "double"},
		{name: "fuel", cqlType: "double"},
		{name: "rpm", cqlType: "int"},
	},
	source: driveTrip,
}

func driveTrip(random *rand.Rand, startMs int64) func() sample {
	latitude, longitude := 45+8*random.Float64(), 2+18*random.Float64()
	heading, fuel := 2*math.Pi*random.Float64(), 30+65*random.Float64()
	speed, wanted, dueMs := 0.0, 50.0, startMs
	noisy := func(value, deviation float64) float64 { return value + deviation*random.NormFloat64() }
	return func() sample {
		if random.IntN(90) == 0 {
			wanted = []float64{10, 30, 50, 50, 80, 100, 120}[random.IntN(7)]
		}
		speed = max(0, noisy(speed+(wanted-speed)/15, speedNoiseKmh))
		heading = noisy(heading, 0.04)
		degrees := speed / 3.6 / metresPerDegree
		latitude += degrees * math.Cos(heading)
		longitude += degrees * math.Sin(heading) / math.Cos(latitude*math.Pi/180)
		fuel -= 0.0004 + speed*0.00003
		gear := min(6, 1+math.Floor(speed/20))
		dueMs += 1000
		return sample{dueMs + int64(noisy(0, clockJitterMs)), [columnCount]float64{
			rounded(noisy(latitude, positionNoiseM/metresPerDegree), 5),
			rounded(noisy(longitude, positionNoiseM/metresPerDegree), 5),
			rounded(speed, 1),
			rounded(noisy(fuel, fuelSloshPercent), 1),
			math.Round(noisy(800+speed*75/gear, engineNoiseRpm)),
		}}
	}
}
