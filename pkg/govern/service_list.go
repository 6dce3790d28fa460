package govern

import (
	"context"
	"math"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// columnFilter keeps the rows whose column has the value, unless that is empty.
type columnFilter struct{ column, value string }

// listing asks for a page of a table that has the columns seq, owner and body.
type listing struct {
	table       string
	page        agora.Page
	filters     []columnFilter
	newestFirst bool
}

// listPage fills page with the bodies of the rows that the caller may see. finish,
// which may be nil, completes each.
func listPage[T any](ctx context.Context, s *Service, l listing, page *hub.Pager[T], finish func(item *T, seq int64)) error {
	first, beyond, order := int64(0), ` WHERE seq > ?`, ` ORDER BY seq LIMIT ?`
	if l.newestFirst {
		first, beyond, order = math.MaxInt64, ` WHERE seq < ?`, ` ORDER BY seq DESC LIMIT ?`
	}
	cursor, err := hub.NumericCursor(l.page, first)
	if err != nil {
		return err
	}
	query, args := `SELECT seq, body FROM `+l.table+beyond, []any{cursor}
	for _, f := range append(l.filters, columnFilter{"owner", hub.Viewpoint(s.caller.Principal())}) {
		if f.value != "" {
			query, args = query+` AND `+f.column+` = ?`, append(args, f.value)
		}
	}
	return s.db.Reader(ctx).Query(store.SQL(query+order), func(row store.Row) error {
		var seq int64
		var body []byte
		var item T
		if err := row.Scan(&seq, &body); err != nil {
			return err
		}
		if err := agora.DecodeJSON(body, &item); err != nil {
			return err
		}
		if finish != nil {
			finish(&item, seq)
		}
		return page.Add(item, hub.FormatCursor(seq), len(body))
	}, append(args, page.Limit+1)...)
}

// appendBodies decodes rows that have one column, of JSON.
func appendBodies[T any](all *[]T) store.ScanFunc {
	return func(row store.Row) error {
		var body []byte
		if err := row.Scan(&body); err != nil {
			return err
		}
		*all = append(*all, *new(T))
		return agora.DecodeJSON(body, &(*all)[len(*all)-1])
	}
}
