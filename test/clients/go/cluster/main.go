// The tour of ../../cluster.test.ts, through gocql.
package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gocql/gocql"
)

const (
	insert   = "INSERT INTO t (k, gocql) VALUES (?, 1)"
	replicas = 3
)

func main() {
	policy := gocql.TokenAwareHostPolicy(gocql.RoundRobinHostPolicy())
	cluster := gocql.NewCluster(os.Args[1])
	cluster.Port, _ = strconv.Atoi(os.Args[2])
	cluster.Keyspace = "ks"
	cluster.PoolConfig.HostSelectionPolicy = policy
	cluster.ConnectTimeout = 30 * time.Second
	session, err := cluster.CreateSession()
	check(err)
	defer session.Close()

	// gocql returns a session once one node is connected, and connects to the rest meanwhile.
	reached := map[string]bool{}
	var ids []string
	for i := 0; i < 200; i++ {
		var id gocql.UUID
		check(session.Query("SELECT host_id FROM system.local").Scan(&id))
		if !reached[id.String()] {
			reached[id.String()] = true
			ids = append(ids, id.String())
		}
	}
	fmt.Printf("reached=%s\n", strings.Join(ids, " "))
	for k := 0; k < 8; k++ {
		// The token map is private, but a query plan starts with the replicas.
		next := policy.Pick(session.Query(insert, k))
		var hosts []string
		for len(hosts) < replicas {
			hosts = append(hosts, next().Info().ConnectAddressAndPort())
		}
		fmt.Printf("%d=%s\n", k, strings.Join(hosts, " "))
	}

	fmt.Println("waiting")
	_, err = io.ReadAll(os.Stdin)
	check(err)
	found := 0
	for k := 0; k < 40; k++ {
		var value int
		check(session.Query(insert, k).Exec())
		check(session.Query("SELECT gocql FROM t WHERE k = ?", k).Scan(&value))
		found += value
	}
	fmt.Printf("found=%d\n", found)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
