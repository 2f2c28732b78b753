package store

import (
	"math/bits"
	"strconv"
	"strings"
)

// insertRows is the most rows in one statement.
const insertRows = 64

// insert adds rows, given as one list of values. Each statement takes a power
// of two of them, so that few statements are ever prepared.
func insert(q session, into string, values []any, onConflict string) error {
	width := strings.Count(into, ",") + 1
	statements := map[int]string{}
	for len(values) > 0 {
		n := 1 << (bits.Len(uint(min(len(values)/width, insertRows))) - 1)
		if statements[n] == "" {
			rows := make([]string, n)
			for i := range rows {
				rows[i] = parameters(i*width+1, width)
			}
			statements[n] = `INSERT INTO ` + into + ` VALUES ` + strings.Join(rows, ", ") + ` ` + onConflict
		}
		if _, err := q.exec(statements[n], values[:n*width]...); err != nil {
			return err
		}
		values = values[n*width:]
	}
	return nil
}

// parameters returns a list such as ($4, $5, $6).
func parameters(first, n int) string {
	var list []byte
	for i := range n {
		list = strconv.AppendInt(append(list, ", $"...), int64(first+i), 10)
	}
	return "(" + string(list[len(", "):]) + ")"
}
