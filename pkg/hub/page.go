package hub

import (
	"strconv"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// maxPageBytes ends a page of large items early.
const maxPageBytes = 4 << 20

// Pager collects one page of a list. Its query asks for Limit+1 rows, as in
// [Caller.AuditList].
type Pager[T any] struct {
	Limit int
	Items []T
	// Next is the cursor of the next page, if there is one.
	Next agora.Optional

	bytes int
	last  string
}

// Add takes an item, the cursor that continues after it and roughly its size in
// bytes, or returns [store.ErrEnough] if the item belongs to the next page.
func (p *Pager[T]) Add(item T, cursor string, size int) error {
	if len(p.Items) == p.Limit || p.bytes > maxPageBytes {
		p.Next = agora.Optional(p.last)
		return store.ErrEnough
	}
	p.Items, p.bytes, p.last = append(p.Items, item), p.bytes+size, cursor
	return nil
}

// NumericCursor returns the number in a page's cursor, or first on the first page.
func NumericCursor(page agora.Page, first int64) (int64, error) {
	if page.Cursor == "" {
		return first, nil
	}
	n, err := strconv.ParseInt(page.Cursor, 10, 64)
	if err != nil || n < 0 {
		return 0, ErrBadCursor
	}
	return n, nil
}

// ErrBadCursor refuses a cursor that no list gave out.
var ErrBadCursor error = agora.Invalidf("cursor", "is not the next_cursor of an earlier page")

// FormatCursor is the inverse of [NumericCursor].
func FormatCursor(n int64) string { return strconv.FormatInt(n, 10) }
