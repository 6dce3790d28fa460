package hub

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// DispatchList returns a page of the caller's dispatches.
func (c *Caller) DispatchList(ctx context.Context, p agora.DispatchListParams) (agora.DispatchList, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.DispatchList{}, err
	}
	before, err := NumericCursor(p.Page, math.MaxInt64)
	if err != nil {
		return agora.DispatchList{}, err
	}
	page := Pager[*job]{Limit: p.Size(100, 200)}
	l, q := listing{who: c.who, DispatchListParams: p, before: before}, c.hub.db.Reader(ctx)
	switch {
	case p.Owner != "" && !c.who.Owns(p.Owner):
	case p.Query != "" || p.Target != "":
		err = searchList(q, l, &page)
	default:
		err = l.read(q, l.columns(), page.Limit+1, l.addTo(&page))
	}
	if err != nil {
		return agora.DispatchList{}, err
	}
	directory := c.hub.readDirectory(ctx)
	if p.NodeID != "" && len(page.Items) == 0 {
		if _, err := c.visibleNode(directory, p.NodeID); err != nil {
			return agora.DispatchList{}, err
		}
	}
	return directory.describePage(&page)
}

func (d *directory) describePage(page *Pager[*job]) (list agora.DispatchList, err error) {
	list.NextCursor = page.Next
	list.Dispatches, err = d.describeAll(page.Items)
	return list, err
}

// A brief row keeps the outcome only where that is just a reason.
var selectBriefs = fmt.Sprintf(`SELECT %s, CASE WHEN d.status <> 'completed' AND length(d.outcome) < 20000 THEN d.outcome END,
	%s, substr(r.prompt, 1, %d), NULL%s`, stateColumns, routingColumns, agora.BriefPromptBytes+1, withRequests)

// listing is a caller's list, from a cursor on.
type listing struct {
	who agora.Principal
	agora.DispatchListParams
	before int64
}

func (l listing) columns() string {
	if l.Brief {
		return selectBriefs
	}
	return selectDispatches
}

func (l listing) addTo(page *Pager[*job]) store.ScanFunc {
	return func(row store.Row) error {
		j := newJob()
		if err := j.scan(row); err != nil {
			return err
		}
		if j.brief = l.Brief; j.brief {
			j.request.Prompt = agora.Clip(j.request.Prompt, agora.BriefPromptBytes)
		}
		return page.Add(j, FormatCursor(j.seq), j.size())
	}
}

// read scans the columns of the first dispatches of the list.
func (l listing) read(q store.Querier, columns string, limit int, scan store.ScanFunc) error {
	var dense bool
	if l.Status == agora.Pending {
		query, args := l.denseQuery(limit)
		if err := q.Query(store.SQL(query), store.Into(&dense), args...); err != nil {
			return err
		}
	}
	query, args := l.query(columns, limit, dense)
	return q.Query(store.SQL(query), scan, args...)
}

func (l listing) ownerFilter() []filter {
	if owner := cmp.Or(Viewpoint(l.who), l.Owner); owner != everyone {
		return []filter{{"owner", owner}}
	}
	return nil
}

func (l listing) pendingFilters() []filter {
	filters := []filter{{"status", string(agora.Pending)}}
	if l.NodeID != "" {
		filters = append(filters, filter{"queue", l.NodeID})
	}
	return filters
}

// denseQuery asks whether the newest few dispatches fill a page of pending ones.
// That spares sorting a long queue, whose index has another order.
func (l listing) denseQuery(limit int) (string, []any) {
	const oneIn = 10
	var newest, pending selection
	newest.walk(l.ownerFilter(), l.before)
	pending.check(l.pendingFilters()...)
	return `SELECT count(*) >= ? FROM (SELECT status, queue` + newest.clauses() + `) newest WHERE ` + strings.Join(pending.conditions, " AND "),
		slices.Concat([]any{limit}, newest.args, []any{oneIn * limit}, pending.args)
}

// query picks the page's rows by seq first, and then reads only those.
func (l listing) query(columns string, limit int, dense bool) (string, []any) {
	p, filters, before := l.DispatchListParams, l.ownerFilter(), l.before
	if p.NodeID != "" {
		filters = append(filters, filter{"node_id", p.NodeID})
	}
	digits := strings.TrimPrefix(p.IDPrefix, agora.DispatchIDPrefix)
	status := "status = '" + string(p.Status) + "'" // validated, and a partial index needs a literal

	var q selection
	switch {
	case isRare(digits):
		q.where("id >= ? AND id < ?", agora.DispatchIDPrefix+digits, agora.DispatchIDPrefix+digits+"~")
		q.sort(filters, before)
	case dense && digits == "":
		q.walk(l.ownerFilter(), before)
		q.check(l.pendingFilters()...)
	case p.Status == agora.Pending && p.NodeID != "":
		q.where(status+" AND queue = ?", p.NodeID)
		q.sort(filters[:len(filters)-1], before)
	case p.Status == agora.Pending || p.Status == agora.Claimed:
		q.where(status)
		q.sort(filters, before)
	case p.Status == agora.Failed || p.Status == agora.Cancelled:
		q.where(unsuccessful)
		q.walk(append([]filter{{"status", string(p.Status)}}, filters...), before)
	default:
		q.walk(filters, before)
	}
	if p.Status == agora.Completed || p.Status != "" && isRare(digits) {
		q.check(filter{"status", string(p.Status)})
	}
	if digits != "" && !isRare(digits) {
		q.where(opaque("id LIKE ?"), agora.DispatchIDPrefix+digits+"%")
	}

	return columns + ` WHERE d.seq IN (SELECT seq` + q.clauses() + `) ORDER BY d.seq DESC`, append(q.args, limit)
}

// unsuccessful is the condition of the indexes of that name.
const unsuccessful = `(status = 'failed' OR status = 'cancelled')`

// isRare reports whether few ids start with digits. Ids are random, so the newest
// dispatches soon fill a page of one or two hex digits, however many match in all.
func isRare(digits string) bool {
	return len(digits) > 2 || strings.Trim(digits, "0123456789abcdef") != ""
}

// filter asks for a column to have a value.
type filter struct{ column, value string }

// selection finds a page's rows through exactly one index. A planner that is left
// a choice goes by averages, and so reads all of history for a quiet client.
type selection struct {
	conditions []string
	args       []any
	order      string
}

func (q *selection) where(condition string, args ...any) {
	q.conditions, q.args = append(q.conditions, condition), append(q.args, args...)
}

// clauses follows a list of columns. Its parameters are q.args and a limit.
func (q *selection) clauses() string {
	return ` FROM dispatches WHERE ` + strings.Join(q.conditions, " AND ") + ` ORDER BY ` + q.order + ` LIMIT ?`
}

// check applies filters to the rows found.
func (q *selection) check(filters ...filter) {
	for _, f := range filters {
		q.where(opaque(f.column+" = ?"), f.value)
	}
}

// opaque hides a condition from the planner, with its indexes and its statistics.
func opaque(condition string) string { return "coalesce(" + condition + ", FALSE)" }

// sort orders all the rows that the conditions so far find, which must be few.
func (q *selection) sort(filters []filter, before int64) {
	q.check(filters...)
	q.where(opaque("seq < ?"), before)
	q.order = "seq + 0 DESC"
}

// walk reads, newest first, the index whose key is the filters' columns joined by spaces.
func (q *selection) walk(filters []filter, before int64) {
	q.where("seq < ?", before)
	q.order = "seq DESC"
	if len(filters) == 0 {
		return
	}
	var columns, values []string
	for _, f := range filters {
		columns, values = append(columns, f.column), append(values, f.value)
	}
	// No key is empty. With a plain =, PostgreSQL would drop the key from the
	// order, and any index on seq would do.
	key := strings.Join(columns, " || ' ' || ")
	q.where(key+" IN (?, '')", strings.Join(values, " "))
	q.order = key + " DESC, seq DESC"
}
