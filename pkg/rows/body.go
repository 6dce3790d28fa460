// Package rows is how the features keep their records: each whole, as JSON in the
// last column of a row whose other columns are there to find it by. It reads, lists
// and prunes such rows, and knows none of the features' rules.
package rows

import (
	"fmt"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Body returns a record as it is stored.
func Body(record any) []byte { return agora.ObjectOf(record) }

// Decode is the inverse of [Body]. Its error is no [agora.Error], since a body that
// cannot be read is no fault of the caller's.
func Decode(body []byte, record any) error {
	if err := agora.DecodeJSON(body, record); err != nil {
		return hub.Damaged(fmt.Sprintf("a %T", record), err)
	}
	return nil
}

// Into scans a row's first columns into before, and its body into record. If there
// is no row, they stay as they were.
func Into(record any, before ...any) store.ScanFunc {
	return func(row store.Row) error {
		var body []byte
		if err := row.Scan(append(before, &body)...); err != nil {
			return err
		}
		return Decode(body, record)
	}
}

// Append collects rows that have only a body.
func Append[T any](records *[]T) store.ScanFunc {
	return func(row store.Row) error {
		*records = append(*records, *new(T))
		return Into(&(*records)[len(*records)-1])(row)
	}
}

// Each scans rows of a seq and a body, and calls take with the size of the body.
func Each[T any](take func(record T, seq int64, size int) error) store.ScanFunc {
	return func(row store.Row) error {
		var record T
		var seq int64
		var body []byte
		if err := row.Scan(&seq, &body); err != nil {
			return err
		}
		if err := Decode(body, &record); err != nil {
			return err
		}
		return take(record, seq, len(body))
	}
}
