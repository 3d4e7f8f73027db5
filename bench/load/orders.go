// A shop's orders: rows of many types under text keys, in partitions of very different sizes. A row follows from its
// customer and number, and its state from its revision, so any reader can check it.

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

const (
	orderColumns = `email text, placed timestamp, reference text, id uuid, total decimal, quantity smallint, weight float,
		discount double, gift boolean, due date, address inet, warehouse int, recipient text, street text, coupon text,
		note text, signature blob, tags set<text>, options map<text, text>, status text, revision bigint,
		PRIMARY KEY (email, placed, reference)`
	orderFields = `email, placed, reference, id, total, quantity, weight, discount, gift, due, address, warehouse,
		recipient, street, coupon, note, signature, tags, options, status, revision`
	orderKeyFields    = 3
	maxOrdersOfPerson = 2000
)

var (
	statuses = []string{"placed", "paid", "picked", "shipped", "delivered", "returned", "refunded"}
	domains  = []string{"example.com", "mail.example.org", "example.net"}
	// vocabulary is made of syllables, so that its text compresses about as prose does.
	vocabulary = func() []string {
		syllables := strings.Fields("an ber ca del en fi gor ha is jo ka lin mé no or pa qui ro sa tu ul ve wø xi yo zen")
		random := rand.New(rand.NewPCG(1, 1))
		words := make([]string, 4096)
		for i := range words {
			for range 1 + random.IntN(4) {
				words[i] += syllables[random.IntN(len(syllables))]
			}
		}
		return words
	}()
)

type order struct{ customer, number int }

// ordersPerCustomer follows a Pareto distribution, and adds up to `rows`.
func ordersPerCustomer(rows int) (counts []int) {
	random := rand.New(rand.NewPCG(2, 2))
	for rows > 0 {
		count := min(rows, maxOrdersOfPerson, int(5/math.Pow(1-random.Float64(), 0.75)))
		counts, rows = append(counts, count), rows-count
	}
	return counts
}

func phrase(random *rand.Rand, words int) cell {
	var text []byte
	for range words {
		text = append(append(text, vocabulary[random.IntN(1+random.IntN(len(vocabulary)))]...), ' ')
	}
	return text[:len(text)-1]
}

func emailOf(customer int) cell {
	first, last := vocabulary[customer*7919%len(vocabulary)], vocabulary[customer*104729%len(vocabulary)]
	return fmt.Appendf(nil, "%s.%s%d@%s", first, last, customer, domains[customer%len(domains)])
}

func orderState(revision uint64) cells {
	return cells{cell(statuses[revision%uint64(len(statuses))]), integerCell(8, revision)}
}

// row has the cells of `orderFields`. A customer's orders are in order of time.
func (o order) row(revision uint64) cells {
	random := rand.New(rand.NewPCG(uint64(o.customer), uint64(o.number)))
	placedMs := firstStartMs + uint64(o.number)*dayMs + random.Uint64N(dayMs)
	word := func() string { return string(phrase(random, 1)) }
	noiseOf := func(size int) cell { return noise[random.IntN(len(noise)-size):][:size] }
	var coupon cell
	if random.IntN(5) == 0 {
		coupon = fmt.Appendf(nil, "SAVE-%04d", random.IntN(500))
	}
	return append(cells{
		emailOf(o.customer),
		integerCell(8, placedMs),
		fmt.Appendf(nil, "ORD-%010X", random.Uint64N(1<<40)),
		noiseOf(16),
		append(integerCell(4, 2), integerCell(2, 128+random.Uint64N(32000))...),
		integerCell(2, 1+random.Uint64N(12)),
		integerCell(4, uint64(math.Float32bits(float32(random.ExpFloat64())))),
		integerCell(8, math.Float64bits(float64(random.IntN(7))*0.05)),
		integerCell(1, random.Uint64N(10)/9),
		integerCell(4, 1<<31+placedMs/dayMs+random.Uint64N(14)),
		noiseOf(4),
		integerCell(4, random.Uint64N(40)),
		phrase(random, 2),
		phrase(random, 6),
		coupon,
		phrase(random, 10+random.IntN(100)),
		noiseOf(64 + 32*random.IntN(7)),
		collectionCell(2, "brand-"+word(), "season-"+word()),
		collectionCell(2, "colour", word(), "size", word()),
	}, orderState(revision)...)
}
