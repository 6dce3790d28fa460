package rows

import (
	"math"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Listing selects rows of one table in the order of their seq. Its SQL is kept for
// good, as [store.SQL] says, so only arguments may hold data.
type Listing struct {
	query       string
	args        []any
	newestFirst bool
	usual, most int
}

// OldestFirst lists the rows of a SELECT of a seq and a body that has no WHERE.
func OldestFirst(selection string) Listing {
	return Listing{query: selection + ` WHERE `, usual: 100, most: 200}
}

// NewestFirst is like [OldestFirst].
func NewestFirst(selection string) Listing {
	l := OldestFirst(selection)
	l.newestFirst = true
	return l
}

// Sized sets the default and the largest page, which are otherwise 100 and 200.
func (l Listing) Sized(usual, most int) Listing {
	l.usual, l.most = usual, most
	return l
}

// Where keeps the rows that meet a condition.
func (l Listing) Where(condition string, args ...any) Listing {
	l.query, l.args = l.query+condition+` AND `, slices.Concat(l.args, args)
	return l
}

// Match keeps the rows whose column has the value, unless that is empty.
func (l Listing) Match(column, value string) Listing {
	if value == "" {
		return l
	}
	return l.Where(column+` = ?`, value)
}

// VisibleTo keeps the rows that who may see, by their column owner.
func (l Listing) VisibleTo(who agora.Principal) Listing { return l.Match("owner", hub.Viewpoint(who)) }

// List reads one page. finish, which may be nil, completes each record, and must not
// use the store.
func List[T any](q store.Querier, l Listing, p agora.Page, finish func(record *T, seq int64)) (hub.Pager[T], error) {
	first, rest := int64(0), `seq > ? ORDER BY seq LIMIT ?`
	if l.newestFirst {
		first, rest = math.MaxInt64, `seq < ? ORDER BY seq DESC LIMIT ?`
	}
	page := hub.Pager[T]{Limit: p.Size(l.usual, l.most)}
	cursor, err := hub.NumericCursor(p, first)
	if err == nil {
		err = q.Query(store.SQL(l.query+rest), Onto(&page, finish), slices.Concat(l.args, []any{cursor, page.Limit + 1})...)
	}
	return page, err
}

// Onto fills a page as [List] does, for a query that a [Listing] cannot express.
func Onto[T any](page *hub.Pager[T], finish func(record *T, seq int64)) store.ScanFunc {
	return Each(func(record T, seq int64, size int) error {
		if finish != nil {
			finish(&record, seq)
		}
		return page.Add(record, hub.FormatCursor(seq), size)
	})
}
