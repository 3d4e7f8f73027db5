// Features on rows that hold a map of `size` elements: as a bound value, as JSON, and as the text of a statement.

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

const (
	documentColumns = "id int PRIMARY KEY, m map<text, int>"
	insertDocument  = "INSERT INTO %s (id, m) VALUES (?, ?)"
	documentCount   = 1000
	// gocql prepares a statement by its first word, so a comment makes it send the text.
	unprepared = "/**/ "
)

type document struct {
	ID int            `json:"id"`
	M  map[string]int `json:"m"`
}

func (t featureTable) document(id int) document {
	elements := make(map[string]int, t.size)
	for i := range t.size {
		elements["key"+strconv.Itoa(i)] = id + i
	}
	return document{id, elements}
}

func fillDocuments(t featureTable) {
	fill(t.session, t.query(insertDocument).Statement(), documentCount, 1, func(id int) []any {
		return []any{id, t.document(id).M}
	})
}

func readsBy(check func(featureTable, document) error) func(featureTable, int) (operate, readBack operation) {
	return func(t featureTable, _ int) (operate, readBack operation) {
		return func() error { return check(t, t.document(rand.IntN(documentCount))) }, nil
	}
}

func writesBy(write func(featureTable, document) error) func(featureTable, int) (operate, readBack operation) {
	return func(t featureTable, _ int) (operate, readBack operation) {
		var last document
		operate = func() error {
			last = t.document(rand.IntN(1 << 30))
			return write(t, last)
		}
		return operate, func() error { return t.checkMap(last) }
	}
}

func (t featureTable) expectMap(d document, statement string, values ...any) error {
	var found map[string]int
	err := t.query(statement, values...).Scan(&found)
	return t.verify(err, found, d.M)
}

func (t featureTable) checkMap(d document) error {
	return t.expectMap(d, "SELECT m FROM %s WHERE id = ?", d.ID)
}

func (t featureTable) writeMap(d document) error {
	return t.query(insertDocument, d.ID, d.M).Exec()
}

func (t featureTable) checkJSON(d document) error {
	var text []byte
	if err := t.query("SELECT JSON * FROM %s WHERE id = ?", d.ID).Scan(&text); err != nil {
		return err
	}
	var found document
	must(json.Unmarshal(text, &found))
	return t.verify(nil, found, d)
}

func (t featureTable) writeJSON(d document) error {
	return t.query("INSERT INTO %s JSON ?", toJSON(d)).Exec()
}

// checkUnprepared never sends the same text twice, as an application that pastes in its values would not.
func (t featureTable) checkUnprepared(d document) error {
	return t.expectMap(d, fmt.Sprintf("%sSELECT m FROM %%s WHERE id = %d LIMIT %d", unprepared, d.ID, 1+rand.IntN(1<<30)))
}

func (t featureTable) writeUnprepared(d document) error {
	literal := strings.ReplaceAll(toJSON(d.M), `"`, "'")
	return t.query(fmt.Sprintf("%sINSERT INTO %%s (id, m) VALUES (%d, %s)", unprepared, d.ID, literal)).Exec()
}

func toJSON(value any) string {
	text, err := json.Marshal(value)
	must(err)
	return string(text)
}
