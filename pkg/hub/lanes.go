package hub

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// Pending work waits in a queue: its node's, or the one that all pools share. A
// queue is made of lanes, each holding dispatches of one caller that ask the same
// of an agent. A claim judges each lane by its head, so it never reads past work
// that it cannot take, and a long lane weighs no more than a short one.

// anyNode names the queue of pools, and is the node of work that has had none.
const anyNode = "*"

// laneName returns what j has in common with the rest of its lane. No part of it
// is a caller's free choice, or one caller could make lanes without end.
func (j *job) laneName() string {
	q := &j.request
	name, workspace := j.owner+" "+q.RuntimeTargetRef, q.WorkspaceAlias
	if j.aliasIsLabel {
		workspace = ""
	}
	if needs := q.Needs(); j.pool != "" || workspace != "" || q.ParentID != "" || len(needs) > 0 {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %t %q %q", j.pool, workspace, q.ParentID != "", needs, j.within))
		name += " " + hex.EncodeToString(sum[:16])
	}
	return name
}

// waitingIn is true of the dispatches d in a queue that are not behind another of their context.
func waitingIn(queue string) string {
	return `d.status = 'pending' AND d.queue = ` + queue + ` AND d.behind = 0`
}

// startable is true of a dispatch d whose time to start has not passed. It takes the time.
var startable = opaque(`d.attempt > 0 OR d.start_by = 0 OR d.start_by > ?`)

// servingOrder is the order within a lane, as one ascending key.
const servingOrder = `-d.priority, d.seq`

var (
	// The recursion steps from each lane's head to the next, with one look at the index.
	// Its constants are joined to a column, whose collation PostgreSQL wants them to have.
	laneHeads = `WITH RECURSIVE lanes (queue, lane, head) AS (
			SELECT id, substr(id, 1, 0), CAST(0 AS BIGINT) FROM nodes WHERE id = ?
			UNION ALL SELECT '` + anyNode + `' || substr(id, 1, 0), substr(id, 1, 0), 0 FROM nodes WHERE id = ? AND expires_at > ?
			UNION ALL SELECT l.queue, h.lane, h.seq FROM lanes l CROSS JOIN dispatches h WHERE h.seq = (SELECT d.seq FROM dispatches d
				WHERE ` + waitingIn("l.queue") + ` AND d.lane > l.lane AND ` + startable + ` ORDER BY d.lane, ` + servingOrder + ` LIMIT 1))
		SELECT l.queue, l.lane, h.owner, h.pool, h.priority, h.seq, h.id, r.target, r.workspace_alias, r.terms
		FROM lanes l CROSS JOIN dispatches h CROSS JOIN requests r WHERE l.lane <> '' AND h.seq = l.head AND r.dispatch = h.seq`
	// laneFront takes [lane.frontArgs]. It starts at the head because, until a vacuum,
	// PostgreSQL keeps an entry before that for each dispatch that has been claimed.
	laneFront = ` WHERE ` + waitingIn("?") + ` AND d.lane = ? AND (` + servingOrder + `) >= (?, ?) AND ` + startable +
		` ORDER BY ` + servingOrder + ` LIMIT ?`

	selectLanes = store.SQL(laneHeads)
	selectFront = store.SQL(`SELECT d.priority, d.seq, d.id FROM dispatches d` + laneFront)
	lockFront   = store.SQL(selectDispatches + laneFront + ` FOR UPDATE OF d SKIP LOCKED`)
)

// place is where a dispatch stands among its caller's.
type place struct {
	priority int
	seq      int64
	id       string
}

func (p place) compare(o place) int {
	return cmp.Or(cmp.Compare(o.priority, p.priority), cmp.Compare(p.seq, o.seq))
}

// lane is a lane as one claim sees it.
type lane struct {
	queue, name string
	// head has only the fields that the whole lane shares.
	head  *job
	first place // the head's
	front []place

	agent     *agora.Agent // that would run its work
	exclusive string       // the workspace of its work, if that takes one job at a time
	share     int          // how many of its dispatches the claim takes
}

func scanLanes(lanes *[]*lane) store.ScanFunc {
	return func(row store.Row) error {
		l := &lane{head: newJob()}
		j, first := l.head, &l.first
		var terms []byte
		if err := row.Scan(&l.queue, &l.name, &j.owner, &j.pool, &first.priority, &first.seq, &first.id,
			&j.request.RuntimeTargetRef, (*string)(&j.request.WorkspaceAlias), &terms); err != nil {
			return err
		}
		j.queue, l.front, *lanes = l.queue, []place{l.first}, append(*lanes, l)
		return j.decodeTerms(first.id, terms)
	}
}

// frontArgs are the arguments of laneFront, to read n dispatches.
func (l *lane) frontArgs(now agora.Time, n int) []any {
	return []any{l.queue, l.name, -l.first.priority, l.first.seq, int64(now), n}
}

// readFronts extends each lane's front to n dispatches.
func readFronts(tx *store.Tx, lanes []*lane, n int) error {
	for _, l := range lanes {
		l.front = l.front[:0]
		tx.Fetch(selectFront, func(row store.Row) error {
			var p place
			err := row.Scan(&p.priority, &p.seq, &p.id)
			l.front = append(l.front, p)
			return err
		}, l.frontArgs(tx.Now(), n)...)
	}
	return tx.Sync()
}

// rota remembers the order in which a node has served its callers. It only
// breaks ties, so each server keeps its own, and a restart may forget it.
type rota struct {
	count int64
	last  map[string]int64 // by owner
}

func (o *rota) served(owner string) {
	o.count++
	o.last[owner] = o.count
}

// nextLane returns the lane that the next slot goes to: the foremost of the caller
// that has the fewest of the node's slots, or else has gone longest without a new one.
func nextLane(lanes []*lane, running map[string]int, o *rota) *lane {
	owner := slices.MinFunc(lanes, func(a, b *lane) int {
		x, y := a.head.owner, b.head.owner
		return cmp.Or(cmp.Compare(running[x], running[y]), cmp.Compare(o.last[x], o.last[y]), cmp.Compare(a.front[0].seq, b.front[0].seq))
	}).head.owner
	var next *lane
	for _, l := range lanes {
		if l.head.owner == owner && (next == nil || l.front[0].compare(next.front[0]) < 0) {
			next = l
		}
	}
	return next
}
