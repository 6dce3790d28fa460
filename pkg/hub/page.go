package hub

import (
	"strconv"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// maxPageBytes ends a page of large items early.
const maxPageBytes = 4 << 20

// pager collects one page of a list. Its query asks for limit+1 rows.
type pager[T any] struct {
	limit int
	items []T
	bytes int
	last  string
	next  agora.Optional
}

// add takes an item and the cursor that continues after it, or returns
// [store.ErrEnough] if the item belongs to the next page.
func (p *pager[T]) add(item T, cursor string, size int) error {
	if len(p.items) == p.limit || p.bytes > maxPageBytes {
		p.next = agora.Optional(p.last)
		return store.ErrEnough
	}
	p.items, p.bytes, p.last = append(p.items, item), p.bytes+size, cursor
	return nil
}

// numericCursor returns the number in a page's cursor, or first on the first page.
func numericCursor(page agora.Page, first int64) (int64, error) {
	if page.Cursor == "" {
		return first, nil
	}
	n, err := strconv.ParseInt(page.Cursor, 10, 64)
	if err != nil || n < 0 {
		return 0, errBadCursor
	}
	return n, nil
}

var errBadCursor error = agora.Invalidf("cursor", "is not the next_cursor of an earlier page")

func formatCursor(n int64) string { return strconv.FormatInt(n, 10) }
