// The data set that storage is not tuned to: a household's electricity meter. It reports every ten seconds by a clock
// that drifts, and falls silent now and then. Appliances switch on and off above a base load, and the voltage sags with
// the current.

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
)

var unseen = dataSet{
	keyName: "meter",
	keyType: "text",
	key:     func(series int64) any { return fmt.Sprintf("1ESY11%08d", 60_000_000+series*7) },
	columns: [columnCount]column{
		{name: "watt_hours", cqlType: "bigint"},
		{name: "watts", cqlType: "int"},
		{name: "volts", cqlType: "double"},
		{name: "amperes", cqlType: "double"},
		{name: "tariff", cqlType: "text", labels: []string{"night", "day", "peak"}},
	},
	source: meterHousehold,
}

// Each appliance's power, and the mean number of reports for which it stays on and off.
var appliances = []struct{ watts, on, off float64 }{
	{110, 90, 180}, {2100, 18, 1400}, {1500, 150, 4000}, {240, 700, 1500}, {800, 12, 900},
}

func meterHousehold(random *rand.Rand, atMs int64) func() sample {
	energy, base, grid := 4e7*random.Float64(), 60+140*random.Float64(), 230.0
	periodMs := 10_000 + random.Int64N(7) - 3
	running := make([]bool, len(appliances))
	return func() sample {
		gapMs := periodMs + random.Int64N(41) - 20
		if random.IntN(200) == 0 {
			gapMs += periodMs * (1 + random.Int64N(30))
		}
		atMs += gapMs
		watts := base
		for i, appliance := range appliances {
			stay := appliance.off
			if running[i] {
				stay = appliance.on
				watts += appliance.watts
			}
			running[i] = running[i] != (random.Float64()*stay < 1)
		}
		watts *= 1 + 0.015*random.NormFloat64()
		energy += watts * float64(gapMs) / 3.6e6
		grid += (230-grid)/50 + 0.3*random.NormFloat64()
		volts := grid - watts/900
		tariff := 1.0
		if hour := atMs % dayMs / 3_600_000; hour < 6 {
			tariff = 0
		} else if hour >= 16 && hour < 19 {
			tariff = 2
		}
		amperes := rounded(watts/volts/0.95, 2)
		return sample{atMs, [columnCount]float64{math.Floor(energy), math.Round(watts), rounded(volts, 1), amperes, tariff}}
	}
}
