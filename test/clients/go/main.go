// The scenario of ../scenario.ts, through gocql.
package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"
)

const (
	insert     = "INSERT INTO items (k, c, v) VALUES (?, ?, ?)"
	selectItem = "SELECT v FROM items WHERE k = ?"
)

func main() {
	keyspace := os.Args[3]
	version := &versionObserver{}
	policy := gocql.TokenAwareHostPolicy(gocql.RoundRobinHostPolicy())
	cluster := configure()
	cluster.PoolConfig.HostSelectionPolicy = policy
	cluster.FrameHeaderObserver = version
	session := must(cluster.CreateSession())
	defer session.Close()
	run := func(query string, values ...any) { check(session.Query(query, values...).Exec()) }
	items := func(k int) (values []any) {
		for _, row := range must(session.Query(selectItem, k).Iter().SliceMap()) {
			if row["v"] == "" {
				row["v"] = "null"
			}
			values = append(values, row["v"])
		}
		return values
	}

	place := map[string]any{"city": "Oslo", "zip": 150}
	run("INSERT INTO kinds (k, big, small, names, scores, place) VALUES (?, ?, ?, ?, ?, ?)",
		"héllo", int64(1<<53+1), -7, []string{"a", "b"}, map[string]int{"x": 2}, place)
	row := map[string]any{}
	check(session.Query("SELECT * FROM kinds WHERE k = ?", "héllo").MapScan(row))
	fact("protocol", version.Load())
	fact("values", row["k"], row["big"], row["small"], strings.Join(row["names"].([]string), " "),
		row["scores"].(map[string]int)["x"], row["place"].(map[string]any)["city"])

	var writers sync.WaitGroup
	for c := 0; c < 250; c++ {
		writers.Add(1)
		go func(c int) {
			defer writers.Done()
			run(insert, 1, c, "v")
		}(c)
	}
	writers.Wait()
	var pages []any
	for state := []byte(nil); pages == nil || len(state) > 0; {
		iter := session.Query("SELECT c FROM items WHERE k = ?", 1).PageSize(100).PageState(state).Iter()
		state = iter.PageState()
		page := must(iter.SliceMap())
		pages = append(pages, fmt.Sprintf("%d..%d", page[0]["c"], page[len(page)-1]["c"]))
	}
	fact("pages", pages...)

	batch := session.NewBatch(gocql.LoggedBatch)
	batch.Query(insert, 2, 1, "prepared")
	batch.Query("INSERT INTO items (k, c, v) VALUES (2, 2, 'plain')")
	check(session.ExecuteBatch(batch))
	fact("batch", items(2)...)

	if version.Load() >= 4 {
		run(insert, 2, 1, gocql.UnsetValue)
		run(insert, 2, 2, nil)
		fact("unset", items(2)...)
		fact("warning", strings.Join(session.Query("SELECT count(*) FROM items").Iter().Warnings(), " "))
	}

	var number int64
	check(session.Query(insert, 3, 1, "stamped").WithTimestamp(1<<62 + 1).Exec())
	check(session.Query("SELECT writetime(v) FROM items WHERE k = 3").Scan(&number))
	fact("timestamp", number)

	large, returned := make([]byte, 400_000), []byte(nil)
	must(rand.Read(large[:200_000]))
	run("UPDATE kinds SET data = ? WHERE k = 'large'", large)
	check(session.Query("SELECT data FROM kinds WHERE k = 'large'").Scan(&returned))
	fact("large", bytes.Equal(large, returned))

	errorOf := func(query string) string { return kindOf(session.Query(query).Exec()) }
	fact("errors", errorOf("SELEC 1"), errorOf("SELECT * FROM missing"), errorOf("CREATE TABLE items (k int PRIMARY KEY)"))

	var trace strings.Builder
	eventually(func() bool {
		check(session.Query(selectItem, 2).Trace(gocql.NewTraceWriter(session, &trace)).Exec())
		return strings.Contains(trace.String(), "live rows")
	})
	fact("trace", strings.ReplaceAll(trace.String(), "\n", " "))

	table := func() *gocql.TableMetadata { return must(session.KeyspaceMetadata(keyspace)).Tables["items"] }
	clustering := table().ClusteringColumns[0]
	fact("schema", table().PartitionKey[0].Name, clustering.Name, strings.ToUpper(clustering.ClusteringOrder), table().Columns["v"].Validator)

	// gocql keeps its tokens to itself, but routes by them.
	replica := policy.Pick(session.Query(selectItem, 1))().Info()
	fact("replicas", replica.DataCenter()+"/"+replica.Rack())

	other := must(configure().CreateSession())
	check(other.Query("ALTER TABLE items ADD added int").Exec())
	other.Close()
	eventually(func() bool { return table().Columns["added"] != nil })
	fact("event", table().Columns["added"].Validator)
	fact("altered", items(3)...)

	fmt.Println("restart")
	bufio.NewScanner(os.Stdin).Scan()
	eventually(func() bool { return session.Query(selectItem, 3).Exec() == nil })
	fact("restarted", items(3)...)
}

func configure() *gocql.ClusterConfig {
	cluster := gocql.NewCluster(os.Args[1])
	cluster.Port = must(strconv.Atoi(os.Args[2]))
	cluster.Keyspace = os.Args[3]
	if os.Args[4] != "auto" {
		cluster.ProtoVersion = must(strconv.Atoi(os.Args[4]))
	}
	if os.Args[5] == "snappy" {
		cluster.Compressor = gocql.SnappyCompressor{}
	}
	cluster.ReconnectInterval = 100 * time.Millisecond
	return cluster
}

// versionObserver holds the protocol version of the latest response.
type versionObserver struct{ atomic.Int32 }

func (observer *versionObserver) ObserveFrameHeader(_ context.Context, header gocql.ObservedFrameHeader) {
	observer.Store(int32(header.Version & 0x7f))
}

func kindOf(err error) string {
	var exists *gocql.RequestErrAlreadyExists
	var refused gocql.RequestError
	if errors.As(err, &exists) {
		return "exists:" + exists.Table
	}
	if errors.As(err, &refused) {
		return map[int]string{gocql.ErrCodeSyntax: "syntax", gocql.ErrCodeInvalid: "invalid"}[refused.Code()]
	}
	return fmt.Sprint(err)
}

func fact(name string, values ...any) {
	fmt.Print(name, "=", fmt.Sprintln(values...))
}

func eventually(holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			panic("gave up waiting")
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
