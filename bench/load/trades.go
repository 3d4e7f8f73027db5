// A stock's trades, which come in bursts and have few smooth columns.

package main

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
)

var venues = []string{"XNAS", "XNYS", "ARCX", "BATS", "EDGX", "IEXG", "MEMX", "FINR"}

var trades = dataSet{
	keyName: "symbol",
	keyType: "text",
	key:     func(series int64) any { return strings.ToUpper(strconv.FormatInt(series+500_000, 36)) },
	columns: [columnCount]column{
		{name: "trade", cqlType: "bigint"},
		{name: "price", cqlType: "double"},
		{name: "quantity", cqlType: "int"},
		{name: "venue", cqlType: "text", labels: venues},
		{name: "bought", cqlType: "boolean"},
	},
	source: tradeStock,
}

func tradeStock(random *rand.Rand, atMs int64) func() sample {
	price, bought := math.Exp(3+3*random.Float64()), 0.0
	trade := float64(52_000_000_000 + random.Int64N(1e9))
	return func() sample {
		gapMs := 1 + int64(random.ExpFloat64()*[]float64{3, 3, 2500}[random.IntN(3)])
		atMs += gapMs
		// The exchange numbers the trades of all stocks together.
		trade += 1 + math.Floor(float64(gapMs)*4*random.Float64())
		price *= 1 + 3e-6*math.Sqrt(float64(gapMs))*random.NormFloat64()
		if random.IntN(4) == 0 {
			bought = 1 - bought
		}
		// Most trades are whole lots at whole cents. The others are odd lots, priced inside the spread.
		quantity, decimals := 100*math.Ceil(math.Exp(random.NormFloat64()-0.5)), 2
		if random.IntN(3) == 0 {
			quantity, decimals = float64(1+random.IntN(99)), 4
		}
		venue := min(float64(len(venues)-1), math.Floor(2*random.ExpFloat64()))
		return sample{atMs, [columnCount]float64{trade, rounded(price+0.01*bought, decimals), quantity, venue, bought}}
	}
}
