// Values as the protocol carries them, so that checking a wide row costs the client little of the shared cores.

package main

import (
	"encoding/binary"

	"github.com/gocql/gocql"
)

// A cell is nil if it is null.
type cell []byte

type cells []cell

func (c cell) MarshalCQL(gocql.TypeInfo) ([]byte, error) { return c, nil }

func (c *cell) UnmarshalCQL(_ gocql.TypeInfo, data []byte) error {
	*c = data
	return nil
}

func (row cells) targets() []any {
	targets := make([]any, len(row))
	for i := range row {
		targets[i] = &row[i]
	}
	return targets
}

// values leaves nulls unset, as an application that knows Cassandra does, so that they write no tombstones.
func (row cells) values() []any {
	values := make([]any, len(row))
	for i, c := range row {
		if values[i] = c; c == nil {
			values[i] = gocql.UnsetValue
		}
	}
	return values
}

// integerCell has the low `size` bytes of a number.
func integerCell(size int, value uint64) cell {
	return binary.BigEndian.AppendUint64(nil, value)[8-size:]
}

// collectionCell takes a set's elements in order, or a map's keys and values in turns.
func collectionCell(count int, parts ...string) cell {
	c := integerCell(4, uint64(count))
	for _, part := range parts {
		c = append(binary.BigEndian.AppendUint32(c, uint32(len(part))), part...)
	}
	return c
}
