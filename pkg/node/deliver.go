package node

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/pkg/agora"
)

// spoolDelay is how long a result may exist only in memory. A healthy store
// acknowledges sooner, and then the node's disk is never touched.
const spoolDelay = 20 * time.Millisecond

// delivery takes one result to the store.
type delivery struct {
	*Node
	result *result
	// final says which errors are not worth a retry.
	final func(error) bool

	mu        sync.Mutex
	onDisk    bool
	delivered bool
	warned    bool
}

// settle delivers a fresh result, and reports whether the store has it. If not, it is on disk.
func (n *Node) settle(ctx context.Context, r *result) bool {
	d := &delivery{Node: n, result: r, final: refused}
	defer after(&n.attempts, spoolDelay, d.save)()
	return d.run(ctx) == nil
}

// flushSpool delivers the results that earlier processes left.
func (n *Node) flushSpool(ctx context.Context) error {
	names, err := n.state.spool.list()
	if err != nil || len(names) == 0 {
		return err
	}
	n.log.Info("sending the results of an earlier process", "results", len(names))
	var group errgroup.Group
	group.SetLimit(n.opts.MaxConcurrent)
	for _, name := range names {
		group.Go(func() error {
			r, err := n.state.spool.load(name)
			if err != nil {
				n.setAside(name, err)
				return nil
			}
			d := &delivery{Node: n, result: r, final: fatalAtStart, onDisk: true}
			if err := d.run(ctx); !refused(err) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

// run returns nil once the dispatch needs nothing more from this attempt. With
// an error that is [refused] the result is set aside; with any other it stays in the spool.
func (d *delivery) run(ctx context.Context) error {
	err := d.sendEarlier(ctx)
	if err == nil {
		err = d.send(ctx, d.result.Completion)
	}
	if err == nil {
		d.forget()
		d.state.spool.removePages(d.result.Earlier...)
		return nil
	}
	refusal := err
	if isAny(refusal, agora.ErrInvalid, agora.ErrTooLarge) {
		// Left claimed, the dispatch would run again, to the same end.
		reason := fmt.Sprintf("the store refused the agent's result: %v; node %s keeps a copy", refusal, d.opts.ID)
		err = d.send(ctx, agora.DispatchCompleteParams{
			Fence:   d.result.Completion.Fence,
			Outcome: agora.Outcome{Status: agora.Failed, Error: failureReason(reason), Failure: agora.FailNodeError.Failure()},
			Brief:   true,
		})
	}
	if err == nil || refused(err) {
		d.setAside(d.result.fileName(), refusal)
		d.state.spool.removePages(d.result.Earlier...)
	}
	return err
}

// sendEarlier reports the pages. Past one that is damaged or refused the log can
// take no more, but the result may still count.
func (d *delivery) sendEarlier(ctx context.Context) error {
	for _, p := range d.result.Earlier {
		batch, err := d.state.spool.readPage(p)
		if err != nil {
			d.log.Error("the end of a dispatch's log is lost, because the spool is damaged", "dispatch", d.result.DispatchID, "error", err)
			return nil
		}
		err = d.persist(ctx, func() error { return d.report(ctx, d.result.Completion.Fence, batch) })
		if refused(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// send reports the events that do not fit into the completion, then completes.
func (d *delivery) send(ctx context.Context, p agora.DispatchCompleteParams) error {
	for batch := firstBatch(p.Report); len(batch.Events) < len(p.Events); batch = firstBatch(p.Report) {
		switch err := d.persist(ctx, func() error { return d.report(ctx, p.Fence, batch) }); {
		case err == nil:
			p.Report = skip(p.Report, len(batch.Events))
		case refused(err):
			p.Report = agora.Report{} // the result may still be taken, if only as late
		default:
			return err
		}
	}
	timeout := uploadTime(reportSize(p.Report) + 2*len(p.Result) + len(p.DeliveryPayload)) // the envelope repeats the answer
	return d.persist(ctx, func() error {
		_, err := call(ctx, &d.link, timeout, d.store.DispatchComplete, p)
		if errors.Is(err, agora.ErrLate) {
			d.log.Info("a result came too late to count; it is in the dispatch's log", "dispatch", p.ID)
			return nil
		}
		return err
	})
}

// persist retries a call, with the result safe on disk from its first failure.
func (d *delivery) persist(ctx context.Context, try func() error) error {
	return retry(ctx, d.final, func() error {
		err := try()
		if err != nil {
			d.save()
		}
		return err
	})
}

func (d *delivery) save() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.onDisk || d.delivered {
		return
	}
	err := d.state.spool.save(d.result)
	d.onDisk = err == nil
	if err != nil && !d.warned {
		d.warned = true
		d.log.Error("could not save a result; it is lost if this node stops before the store has it", "dispatch", d.result.DispatchID, "error", err)
	}
}

func (d *delivery) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.delivered = true
	if !d.onDisk {
		return
	}
	if err := d.state.spool.remove(d.result.fileName()); err != nil {
		d.log.Warn("could not remove a delivered result from the spool", "error", err)
	}
}

func (n *Node) setAside(name string, reason error) {
	path, err := n.state.spool.setAside(name)
	if err != nil {
		n.log.Error("a result cannot be delivered, nor set aside", "reason", reason, "error", err)
		return
	}
	n.log.Error("a result cannot be delivered, and was set aside", "reason", reason, "file", path)
}
