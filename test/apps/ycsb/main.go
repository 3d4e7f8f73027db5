// Command ycsb loads and runs the core workload of go-ycsb through its Cassandra binding, and prints its report.
// Its arguments are YCSB's properties, as NAME=VALUE. go-ycsb's own command would link every other database as well.
package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/magiconair/properties"
	_ "github.com/pingcap/go-ycsb/db/cassandra"
	"github.com/pingcap/go-ycsb/pkg/client"
	"github.com/pingcap/go-ycsb/pkg/measurement"
	_ "github.com/pingcap/go-ycsb/pkg/workload"
	"github.com/pingcap/go-ycsb/pkg/ycsb"
)

func main() {
	settings := properties.MustLoadString(strings.Join(os.Args[1:], "\n"))
	measurement.InitMeasure(settings)
	workload, err := ycsb.GetWorkloadCreator("core").Create(settings)
	if err != nil {
		log.Fatal(err)
	}
	database, err := ycsb.GetDBCreator("cassandra").Create(settings)
	if err != nil {
		log.Fatal(err)
	}
	client.NewClient(settings, workload, client.DbWrapper{DB: database}).Run(context.Background())
	measurement.Output()
}
