package hub

import (
	"context"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// DispatchSearch returns a page of the caller's dispatches by their last change
// of status. It sorts them all, since every claim and every result would pay
// for an index on that time.
func (c *Caller) DispatchSearch(ctx context.Context, p agora.DispatchSearchParams) (agora.DispatchMatches, error) {
	var found agora.DispatchMatches
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return found, err
	}
	updatedAt, seq, err := searchCursor(p.Cursor)
	if err != nil {
		return found, err
	}
	columns := selectDispatches
	if p.OmitResults {
		columns = selectWithoutResults
	}
	matches, args := searchMatches(c.who, p)
	page := Pager[*job]{Limit: p.Size(100, 200)}
	query := columns + ` WHERE d.seq IN (SELECT seq` + matches + ` AND (updated_at, seq) < (?, ?)
		ORDER BY updated_at DESC, seq DESC LIMIT ?) ORDER BY d.updated_at DESC, d.seq DESC`
	reader := c.hub.db.Reader(ctx)
	err = reader.Query(store.SQL(query), func(row store.Row) error {
		j := newJob()
		if err := j.scan(row); err != nil {
			return err
		}
		return page.Add(j, FormatCursor(int64(j.updatedAt))+"-"+FormatCursor(j.seq), j.size())
	}, append(args, updatedAt, seq, page.Limit+1)...)
	if err != nil {
		return found, err
	}
	if found.Total = len(page.Items); p.Cursor != "" || page.Next != "" {
		if err := reader.Query(store.SQL(`SELECT count(*)`+matches), store.Into(&found.Total), args...); err != nil {
			return found, err
		}
	}
	found.DispatchList, err = c.hub.readDirectory(ctx).describePage(&page)
	return found, err
}

const selectWithoutResults = `SELECT ` + stateColumns + `, CASE WHEN d.status <> 'completed' THEN d.outcome END, ` + requestColumns + withRequests

// searchMatches returns the FROM and WHERE clauses of all that p matches.
func searchMatches(who agora.Principal, p agora.DispatchSearchParams) (string, []any) {
	var q selection
	q.where("updated_at >= ?", p.UpdatedSinceMS)
	if !who.SeesAll() {
		q.where("owner = ?", who.Name)
	}
	if p.KeyPrefix != "" {
		q.where(opaque("substr(idempotency_key, 1, ?) = ?"), utf8.RuneCountInString(p.KeyPrefix), p.KeyPrefix)
	}
	if p.Status != "" {
		q.check(filter{"status", string(p.Status)})
	}
	const asking = "EXISTS (SELECT 1 FROM asks a WHERE a.dispatch = dispatches.seq AND a.status = 'open')"
	switch p.Asks {
	case agora.AsksOpen:
		q.where(asking)
	case agora.AsksNone:
		q.where("NOT " + asking)
	}
	if _, pooled := agora.SplitPool(p.RuntimeTargetRef); pooled {
		q.check(filter{"pool", p.RuntimeTargetRef})
		p.RuntimeTargetRef = ""
	}
	for _, f := range []filter{{"target", p.RuntimeTargetRef}, {"context_id", p.ContextID}} {
		if f.value != "" {
			q.where("(SELECT "+f.column+" FROM requests WHERE dispatch = dispatches.seq) = ?", f.value)
		}
	}
	return " FROM dispatches WHERE " + strings.Join(q.conditions, " AND "), q.args
}

// searchCursor returns the place of the last dispatch on the page before.
func searchCursor(cursor string) (updatedAt, seq int64, err error) {
	if cursor == "" {
		return math.MaxInt64, math.MaxInt64, nil
	}
	first, second, _ := strings.Cut(cursor, "-")
	if updatedAt, err = strconv.ParseInt(first, 10, 64); err == nil {
		seq, err = strconv.ParseInt(second, 10, 64)
	}
	if err != nil {
		return 0, 0, ErrBadCursor
	}
	return updatedAt, seq, nil
}
