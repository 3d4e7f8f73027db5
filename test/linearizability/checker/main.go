// Command checker reads histories of one register each from a JSON file, and prints Porcupine's verdict on each.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"github.com/anishathalye/porcupine"
)

// history.ts describes these fields.
type operation struct {
	Kind            string
	Expected, Value int
	Call            int64
	Return          *int64
	Seen            int
}

// ended is the state after the last answer, in which an unanswered write that never took effect finds its place.
// Were it free to do nothing at any earlier point, the search would try every subset of such writes.
const ended = -1

var register = porcupine.Model{
	Init: func() any { return 0 },
	Step: func(state, input, _ any) (bool, any) {
		value, op := state.(int), input.(operation)
		switch {
		case op.Kind == "end" || value == ended:
			return true, ended
		case op.Kind == "applied" || op.Kind == "unknown":
			return value == op.Expected, op.Value
		case op.Kind == "refused":
			return value != op.Expected && value == op.Seen, value
		default:
			return value == op.Seen, value
		}
	},
}

func main() {
	text, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var histories [][]operation
	if err := json.Unmarshal(text, &histories); err != nil {
		log.Fatal(err)
	}
	for _, history := range histories {
		operations := []porcupine.Operation{{Input: operation{Kind: "end"}, Call: math.MaxInt64 - 1, Return: math.MaxInt64}}
		for _, op := range history {
			returned := int64(math.MaxInt64)
			if op.Return != nil {
				returned = *op.Return
			}
			operations = append(operations, porcupine.Operation{Input: op, Call: op.Call, Return: returned})
		}
		fmt.Println(porcupine.CheckOperationsTimeout(register, operations, time.Minute))
	}
}
