package records

import (
	"fmt"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// A record never changes, so its row holds it whole, as JSON in the column body.
// The other columns are there to find it by.

// readBody returns the record that s selects, or a zero one if there is none.
func readBody[T any](q store.Querier, s *store.Statement, args ...any) (record T, err error) {
	var body []byte
	if err := q.Query(s, store.Into(&body), args...); err != nil || body == nil {
		return record, err
	}
	return decodeBody[T](body)
}

func decodeBody[T any](body []byte) (record T, err error) {
	if err := agora.DecodeJSON(body, &record); err != nil {
		return record, fmt.Errorf("a stored %T is damaged: %s", record, err.Error()) // not wrapped, as it is no fault of the caller's
	}
	return record, nil
}

// written returns a record, unless its write failed.
func written[T any](record T, err error) (T, error) {
	if err != nil {
		return *new(T), err
	}
	return record, nil
}

// onto returns a function for [eachBody] that fills a page.
func onto[T any](page *hub.Pager[T]) func(T, int64, int) error {
	return func(record T, seq int64, size int) error { return page.Add(record, hub.FormatCursor(seq), size) }
}

// eachBody scans rows of a seq and a body.
func eachBody[T any](take func(record T, seq int64, size int) error) store.ScanFunc {
	return func(row store.Row) error {
		var seq int64
		var body []byte
		if err := row.Scan(&seq, &body); err != nil {
			return err
		}
		record, err := decodeBody[T](body)
		if err != nil {
			return err
		}
		return take(record, seq, len(body))
	}
}
