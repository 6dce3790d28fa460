package hub

import (
	"context"
	"errors"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// This file is what a feature calls. For what calls a feature, see [Hooks], and
// for lists, [Pager].

// Hub returns the hub that c uses.
func (c *Caller) Hub() *Hub { return c.hub }

// DB returns the hub's store.
func (h *Hub) DB() *store.DB { return h.db }

// URL returns where people reach the server.
func (h *Hub) URL() string { return h.url }

// Principal returns who is calling.
func (c *Caller) Principal() agora.Principal { return c.who }

// Admit starts every operation of a feature: it checks that the token still works
// and has the scope, and then that the input is valid.
func (c *Caller) Admit(scope agora.Scope, p interface{ Validate() error }) error {
	return admit(c, scope, "", p)
}

// Await calls read, and again whenever a commit publishes to topic, until it
// reports that it is done or waitMS is over. A write wakes it with
//
//	tx.Publish(topic, nil, 0)
func (c *Caller) Await(ctx context.Context, topic string, waitMS int, read func() (done bool, err error)) error {
	watch := c.hub.db.Watch(topic)
	defer watch.Close()
	timeout := time.NewTimer(agora.Wait(waitMS))
	defer timeout.Stop()
	for {
		if done, err := read(); done || err != nil || waitMS <= 0 {
			return err
		}
		if err := c.hold(ctx, watch, timeout.C); errors.Is(err, errWaitOver) {
			waitMS = 0
		} else if err != nil {
			return err
		}
	}
}

// Tx is a write that holds the holders' lock. On every server, that one lock comes
// before any run, task or dispatch of theirs, so within a Tx those rows may be
// read and written in any order, and need no FOR UPDATE.
type Tx struct {
	*store.Tx
	Hub *Hub

	notices []notice // that hooks have yet to hear
}

// Write is [store.DB.Write] for whatever changes a run or a task. Once f has
// returned nil, hooks hear of the dispatches that it made or cancelled.
//
//	err := caller.Hub().Write(store.Cost{}, func(tx *hub.Tx) error {
//		d, err := tx.Create(caller.Principal(), hub.Holder{Kind: hub.KindRun, ID: id}, request)
//		...
//		tx.Exec(insertMember, id, d.ID)
//		return nil
//	})
func (h *Hub) Write(cost store.Cost, f func(*Tx) error) error {
	return h.db.Write(cost, func(inner *store.Tx) error {
		tx := h.lockHolders(inner)
		if err := f(tx); err != nil {
			return err
		}
		return tx.step()
	})
}

func (h *Hub) lockHolders(tx *store.Tx) *Tx {
	tx.Lock("holders")
	return &Tx{Tx: tx, Hub: h}
}

// Create queues a dispatch that belongs to who, is bound by who's targets, and is
// tied to holder for good. A refusal, such as of a target that has gone, is an
// [*agora.Error] and has written nothing. The request's idempotency key is not used.
func (tx *Tx) Create(who agora.Principal, holder Holder, request agora.Request) (agora.Dispatch, error) {
	request.IdempotencyKey = ""
	c := &creation{
		who: who, owner: who.Name, within: who.Targets, holder: holder,
		params: agora.DispatchCreateParams{Request: request}, id: newDispatchID(),
	}
	if err := c.params.Validate(); err != nil {
		return agora.Dispatch{}, err
	}
	if err := tx.Hub.insertCreations(tx.Tx, tx, []*creation{c}); err != nil {
		return agora.Dispatch{}, err
	} else if c.refusal != nil {
		return agora.Dispatch{}, c.refusal
	}
	d, err := c.job.dispatch()
	d.Waiting = c.waiting
	return d, err
}

// Cancel ends a dispatch and fences its worker, unless it has ended or been pruned.
// Reads in tx see that at once. Hooks hear of it after the current one has returned.
func (tx *Tx) Cancel(id, reason string) error {
	_, err := tx.change(func(r *record) { r.cancel(tx.Now(), reason) }, lockRecord, id)
	return err
}

// HolderOf returns the holder that a dispatch was made for, or zero if a caller made it.
func (tx *Tx) HolderOf(id string) (Holder, error) {
	var r record
	err := tx.Query(selectRecord, r.scan, id)
	return append(holdersOf("", r.holder), Holder{})[0], err
}

// Dispatches reads dispatches whoever owns them, in the order of ids, leaving out
// those that have been pruned. With brief they have no prompt, metadata or outcome
// but the status.
func (h *Hub) Dispatches(q store.Querier, brief bool, ids ...string) ([]agora.Dispatch, error) {
	query := selectDispatch
	if brief {
		query = selectBriefDispatch
	}
	var jobs []*job
	for _, id := range ids {
		if err := q.Query(query, appendJob(&jobs, brief), id); err != nil {
			return nil, err
		}
	}
	return h.directory(q, h.db.Now()).describeAll(jobs)
}

// TaskDispatches returns the dispatches that name a task, oldest first and brief,
// as [Hub.Dispatches] has it.
func (h *Hub) TaskDispatches(q store.Querier, taskID string) ([]agora.Dispatch, error) {
	var jobs []*job
	if err := q.Query(selectTaskDispatches, appendJob(&jobs, true), taskID); err != nil {
		return nil, err
	}
	return h.directory(q, h.db.Now()).describeAll(jobs)
}

const ofTask = ` WHERE d.task_id = ? AND d.task_id <> '' ORDER BY d.task_id, d.seq`

const selectBriefly = `SELECT ` + stateColumns + `, NULL, ` + routingColumns + `, '', NULL` + withRequests

var (
	selectBriefDispatch  = store.SQL(selectBriefly + ` WHERE d.id = ?`)
	selectTaskDispatches = store.SQL(selectBriefly + ofTask)
)

func appendJob(jobs *[]*job, brief bool) store.ScanFunc {
	return func(row store.Row) error {
		j := newJob()
		j.brief, *jobs = brief, append(*jobs, j)
		return j.scan(row)
	}
}

func (d *directory) describeAll(jobs []*job) (all []agora.Dispatch, err error) {
	all = make([]agora.Dispatch, len(jobs))
	for i, j := range jobs {
		if all[i], err = d.describe(j); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Target returns the target that who means by a ref or an agent's name, and its
// node, whose Capacity has the live load. Its refusals are those of a dispatch to
// ref, and a pool is refused too.
func (h *Hub) Target(q store.Querier, who agora.Principal, ref string) (agora.Target, agora.Node, error) {
	full, node, err := h.directory(q, h.db.Now()).resolve(who, ref)
	if err != nil {
		return agora.Target{}, agora.Node{}, err
	} else if node == nil {
		return agora.Target{}, agora.Node{}, agora.Invalidf(targetField, "must be one agent, not the pool %s; `agora agents` lists them", full)
	}
	return node.Target(*agentOf(node, full)), *node, nil
}

// Nodes returns every node with its live load, and with the agents that who may
// use. [agora.Node.Target] makes a target of each.
func (h *Hub) Nodes(q store.Querier, who agora.Principal) (nodes []agora.Node, err error) {
	err = h.eachNode(q, who, "", func(node agora.Node, _ int) error {
		nodes = append(nodes, node)
		return nil
	})
	return nodes, err
}
