// Nearest-neighbour search over vectors that lie in clusters, with its recall measured against an exact search.

package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/gocql/gocql"
)

const (
	vectorClusters = 100
	vectorQueries  = 200
	neighbours     = 10
	bucketVectors  = 20
	floatBytes     = 4
)

type vector []float32

// MarshalCQL is needed since gocql knows no vector type.
func (v vector) MarshalCQL(gocql.TypeInfo) ([]byte, error) {
	return binary.Append(nil, binary.BigEndian, []float32(v))
}

// vectorOf is the same for every server. Stored vectors have ids from zero up, and queries from -1 down.
func vectorOf(j job, id int) vector {
	own := rand.New(rand.NewPCG(1, uint64(id)))
	centre := rand.New(rand.NewPCG(2, own.Uint64N(vectorClusters)))
	v := make(vector, j.ValueBytes/floatBytes)
	for i := range v {
		v[i] = float32(centre.NormFloat64() + own.NormFloat64())
	}
	return v
}

func nearest(all []vector, query vector) []int {
	type candidate struct {
		id       int
		distance float32
	}
	var best []candidate
	for id, v := range all {
		var distance float32
		for i, x := range query {
			distance += (x - v[i]) * (x - v[i])
		}
		if len(best) < neighbours || distance < best[neighbours-1].distance {
			best = append(best, candidate{id, distance})
			slices.SortFunc(best, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
			best = best[:min(len(best), neighbours)]
		}
	}
	ids := make([]int, len(best))
	for i, c := range best {
		ids[i] = c.id
	}
	return ids
}

// fillVectors also stores each query's true neighbours, so that they are computed once.
func fillVectors(session *gocql.Session, j job) {
	createTable(session, "bench.vectors", fmt.Sprintf("bucket int, id int, v vector<float, %d>, PRIMARY KEY (bucket, id)", j.ValueBytes/floatBytes))
	derive(session, "bench.vectors", "CREATE INDEX ON %s (v) USING 'sai' WITH OPTIONS = {'similarity_function': 'euclidean'}")
	createTable(session, "bench.neighbours", "query int PRIMARY KEY, ids frozen<list<int>>")
	all := make([]vector, j.Rows)
	// Cassandra fails writes to a vector index when more partitions are written at once than it has cores.
	fillBy(runtime.NumCPU(), session, "INSERT INTO bench.vectors (bucket, id, v) VALUES (?, ?, ?)", j.Rows, bucketVectors, func(id int) []any {
		all[id] = vectorOf(j, id)
		return []any{id / bucketVectors, id, all[id]}
	})
	fill(session, "INSERT INTO bench.neighbours (query, ids) VALUES (?, ?)", vectorQueries, 1, func(query int) []any {
		return []any{query, nearest(all, vectorOf(j, -1-query))}
	})
}

// runVectorSearches asks for `Limit` rows. Recall is the share of the true ten nearest that are among them.
func runVectorSearches(j job) measurement {
	session := connect(j, throughput)
	truth := make([][]int, vectorQueries)
	stored := session.Query("SELECT query, ids FROM bench.neighbours").Iter()
	for query, ids := 0, []int(nil); stored.Scan(&query, &ids); {
		truth[query] = slices.Clone(ids)
	}
	must(stored.Close())
	var turn, hits atomic.Int64
	result := drive(j, func(int) operation {
		return func() error {
			query := int(turn.Add(1) % vectorQueries)
			rows := session.Query("SELECT id FROM bench.vectors ORDER BY v ANN OF ? LIMIT ?", vectorOf(j, -1-query), j.Limit).Iter()
			found := slices.Compact(slices.Sorted(slices.Values(scanInts(rows))))
			if err := rows.Close(); err != nil {
				return err
			}
			if len(found) != j.Limit {
				fail("a search for %d vectors gave %d different ones", j.Limit, len(found))
			}
			for _, id := range truth[query] {
				if slices.Contains(found, id) {
					hits.Add(1)
				}
			}
			return nil
		}
	})
	result.Recall = float64(hits.Load()) / float64(max(1, result.Operations)*neighbours)
	return result
}
