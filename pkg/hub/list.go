package hub

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// DispatchList returns a page of the caller's dispatches.
func (c *Caller) DispatchList(ctx context.Context, p agora.DispatchListParams) (agora.DispatchList, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.DispatchList{}, err
	}
	before, err := numericCursor(p.Page, math.MaxInt64)
	if err != nil {
		return agora.DispatchList{}, err
	}
	page := pager[*job]{limit: p.Size(100, 200)}
	query, args := listQuery(c.who, p, before, page.limit+1)
	err = c.hub.db.Reader(ctx).Query(query, func(row store.Row) error {
		j := newJob()
		if err := j.scan(row); err != nil {
			return err
		}
		if p.Brief {
			j.request.Prompt = agora.Clip(j.request.Prompt, agora.BriefPromptBytes)
		}
		return page.add(j, formatCursor(j.seq), j.size())
	}, args...)
	if err != nil {
		return agora.DispatchList{}, err
	}
	directory := c.hub.readDirectory(ctx)
	if p.NodeID != "" && len(page.items) == 0 {
		if _, err := c.visibleNode(directory, p.NodeID); err != nil {
			return agora.DispatchList{}, err
		}
	}
	list := agora.DispatchList{Dispatches: make([]agora.Dispatch, len(page.items)), NextCursor: page.next}
	for i, j := range page.items {
		if list.Dispatches[i], err = directory.describe(j); err != nil {
			return agora.DispatchList{}, err
		}
	}
	return list, nil
}

// A brief row keeps the outcome only where that is just a reason.
var selectBriefs = fmt.Sprintf(`SELECT %s, CASE WHEN d.status <> 'completed' AND length(d.outcome) < 20000 THEN d.outcome END,
	%s, substr(r.prompt, 1, %d), NULL%s`, stateColumns, routingColumns, agora.BriefPromptBytes+1, withRequests)

// listQuery picks the page's rows by seq first, through an index that keeps the
// cost independent of how much history there is.
func listQuery(who agora.Principal, p agora.DispatchListParams, before int64, limit int) (*store.Statement, []any) {
	var filters []string
	var args []any
	where := func(condition string, values ...any) {
		filters, args = append(filters, condition), append(args, values...)
	}

	// Adding nothing to a column stops the planner from walking that column's
	// index when a much smaller one applies.
	seq, owner, node := "seq", "owner", "node_id"
	if p.IDPrefix != "" || p.Status == agora.Pending || p.Status == agora.Claimed {
		seq, owner, node = "seq + 0", "owner || ''", "node_id || ''"
	}
	if p.IDPrefix != "" {
		prefix := agora.DispatchIDPrefix + strings.TrimPrefix(p.IDPrefix, agora.DispatchIDPrefix)
		where("id >= ? AND id < ?", prefix, prefix+"~")
	}
	if p.Status != "" {
		where("status = '" + string(p.Status) + "'") // validated, and a partial index needs a literal
	}
	if !who.IsAdmin() {
		where(owner+" = ?", who.Name)
	}
	if p.NodeID != "" {
		where(node+" = ?", p.NodeID)
	}
	where(seq+" < ?", before)

	columns := selectDispatches
	if p.Brief {
		columns = selectBriefs
	}
	return store.SQL(columns + ` WHERE d.seq IN (SELECT seq FROM dispatches WHERE ` + strings.Join(filters, " AND ") +
		` ORDER BY ` + seq + ` DESC LIMIT ?) ORDER BY d.seq DESC`), append(args, limit)
}
