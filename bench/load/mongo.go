// Samples in MongoDB: in a time-series collection, or in a plain one with an index on series and time.

package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"golang.org/x/sync/errgroup"
)

var background = context.Background()

// connectMongo opens a connection for each worker beforehand, so that the server is not charged for them.
func connectMongo(j job) *mongo.Database {
	size := uint64(max(1, j.Workers))
	var ready atomic.Uint64
	monitor := &event.PoolMonitor{Event: func(e *event.PoolEvent) {
		if e.Type == event.ConnectionReady {
			ready.Add(1)
		}
	}}
	client, err := mongo.Connect(options.Client().SetHosts(j.Hosts).SetDirect(true).SetWriteConcern(writeconcern.Journaled()).
		SetMaxPoolSize(size).SetMaxConnecting(size).SetPoolMonitor(monitor))
	must(err)
	// The driver's own least size fills a pool by only ten connections every ten seconds.
	for start := time.Now(); ready.Load() < size; {
		if time.Since(start) > patience {
			fail("MongoDB took %d of %d connections", ready.Load(), size)
		}
		var pings errgroup.Group
		for range 2 * size {
			pings.Go(func() error { return client.Ping(background, nil) })
		}
		must(pings.Wait())
	}
	return client.Database("bench")
}

// checkpointMongo writes to the data files what is only in the journal.
func checkpointMongo(j job) any {
	must(connectMongo(j).Client().Database("admin").RunCommand(background, bson.M{"fsync": 1}).Err())
	return nil
}

// compactMongo returns the bytes in use in the collection's file, which leaves out its indexes and free space.
func compactMongo(j job) any {
	database := connectMongo(j)
	checkpointMongo(j)
	must(database.RunCommand(background, bson.M{"compact": j.Table}).Err())
	checkpointMongo(j)
	cursor, err := database.Collection(j.Table).Aggregate(background, bson.A{bson.M{"$collStats": bson.M{"storageStats": bson.M{}}}})
	must(err)
	if !cursor.Next(background) {
		fail("%s has no statistics: %v", j.Table, cursor.Err())
	}
	size := func(name string) int64 { return cursor.Current.Lookup("storageStats", name).AsInt64() }
	return size("storageSize") - size("freeStorageSize")
}

type mongoStore struct {
	set        dataSet
	timeSeries bool
	collection *mongo.Collection
	slice      *options.FindOptionsBuilder
}

func openMongoStore(j job, set dataSet) mongoStore {
	projection := bson.D{{Key: "_id", Value: 0}, {Key: "at", Value: 1}}
	for _, c := range set.columns {
		projection = append(projection, bson.E{Key: c.name, Value: 1})
	}
	slice := options.Find().SetProjection(projection).SetSort(bson.M{"at": 1}).SetBatchSize(maxSamplesRead)
	return mongoStore{set, j.Collection == "time-series", connectMongo(j).Collection(j.Table), slice}
}

// create gives both kinds the same index, which a time-series collection makes by itself.
func (s mongoStore) create() {
	if s.timeSeries {
		layout := options.TimeSeries().SetTimeField("at").SetMetaField(s.set.keyName).SetGranularity("seconds")
		must(s.collection.Database().CreateCollection(background, s.collection.Name(), options.CreateCollection().SetTimeSeriesOptions(layout)))
		return
	}
	keys := bson.D{{Key: s.set.keyName, Value: 1}, {Key: "at", Value: 1}}
	_, err := s.collection.Indexes().CreateOne(background, mongo.IndexModel{Keys: keys})
	must(err)
}

// write keeps the fields in one order and lets the server reorder the documents, both of which speed up its buckets.
func (s mongoStore) write(series int64, samples []sample) error {
	key := s.set.key(series)
	documents := make([]bson.D, len(samples))
	for row, one := range samples {
		document := append(make(bson.D, 0, 2+columnCount), bson.E{Key: s.set.keyName, Value: key}, bson.E{Key: "at", Value: bson.DateTime(one.AtMs)})
		for i, c := range s.set.columns {
			document = append(document, bson.E{Key: c.name, Value: c.typed(one.Values[i])})
		}
		documents[row] = document
	}
	_, err := s.collection.InsertMany(background, documents, options.InsertMany().SetOrdered(false))
	return err
}

func (s mongoStore) find(series, fromMs, toMs int64) (*mongo.Cursor, error) {
	times := bson.D{{Key: "$gte", Value: bson.DateTime(fromMs)}, {Key: "$lte", Value: bson.DateTime(toMs)}}
	return s.collection.Find(background, bson.D{{Key: s.set.keyName, Value: s.set.key(series)}, {Key: "at", Value: times}}, s.slice)
}

func (s mongoStore) count(series, fromMs, toMs int64) (int, error) {
	cursor, err := s.find(series, fromMs, toMs)
	if err != nil {
		return 0, err
	}
	return cursor.RemainingBatchLength(), cursor.Close(background)
}

func (s mongoStore) read(series, fromMs, toMs int64, into []sample) ([]sample, error) {
	cursor, err := s.find(series, fromMs, toMs)
	if err != nil {
		return into, err
	}
	defer cursor.Close(background)
	for cursor.Next(background) {
		one := sample{AtMs: cursor.Current.Lookup("at").DateTime()}
		for i, c := range s.set.columns {
			one.Values[i] = bsonNumber(c, cursor.Current.Lookup(c.name))
		}
		into = append(into, one)
	}
	return into, cursor.Err()
}

func bsonNumber(c column, value bson.RawValue) float64 {
	switch value.Type {
	case bson.TypeString:
		return float64(slices.Index(c.labels, value.StringValue()))
	case bson.TypeBoolean:
		if value.Boolean() {
			return 1
		}
		return 0
	}
	return value.AsFloat64()
}
