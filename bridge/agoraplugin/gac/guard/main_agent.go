package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/govern"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/scope"
)

// leaseMargin is how long a lease must still last for a write to start under it.
const leaseMargin = time.Minute

// mainAgent is a session in a governed project, with its subagents, for one turn.
// It keeps the project and the operation, so that a call costs no parse and no query.
type mainAgent struct {
	guard           *Guard
	sessionID, root string
	// excused are paths that another agent was last allowed to write. The guard's lock covers it.
	excused map[string]bool

	mu          sync.Mutex
	seat        govern.MainSeat
	projectFile os.FileInfo // as it was when seat.Project was read
	// kept ends when seat.Operation may be out of date.
	kept    context.Context
	outdate context.CancelFunc
	witness
}

func (m *mainAgent) check(ctx context.Context, call bridge.Call, use govern.ToolUse) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	wasKept := m.operationKept()
	permit, err := m.judge(ctx, call, use)
	if err != nil && wasKept { // the user may have decided just now
		m.outdate()
		permit, err = m.judge(ctx, call, use)
	}
	if err != nil || !permit.Changes {
		return err
	}
	if len(permit.Assessed) > 0 {
		if err := m.holdLease(ctx); err != nil {
			return err
		}
	}
	for _, path := range permit.Protected {
		if err := m.spendExemption(ctx, path); err != nil {
			return err
		}
	}
	m.expectChanges(ctx, permit)
	return nil
}

func (m *mainAgent) judge(ctx context.Context, call bridge.Call, use govern.ToolUse) (govern.Permit, error) {
	if err := m.refresh(ctx); err != nil {
		return govern.Permit{}, err
	}
	seat := m.seat
	seat.Subagent = call.SessionID != call.RootSessionID
	permit, denial := seat.Judge(use, writeCheck(m.root, call))
	if denial != nil {
		return permit, denial
	}
	return permit, nil
}

func (m *mainAgent) refresh(ctx context.Context) error {
	now, err := os.Stat(filepath.Join(m.root, project.File))
	if was := m.projectFile; err != nil || was == nil || !os.SameFile(was, now) || was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime()) {
		m.projectFile = now
		m.seat.Project, m.seat.ProjectErr = project.Load(m.root)
	}
	if m.operationKept() {
		return nil
	}
	op, err := m.guard.opts.Store.OperationGet(ctx, agora.OperationGetParams{SessionID: m.sessionID, NodeID: m.guard.opts.NodeID})
	if err != nil && !errors.Is(err, agora.ErrNotFound) {
		return fmt.Errorf("the guard could not read this session's operation: %w", err)
	}
	return m.keep(op)
}

func (m *mainAgent) operationKept() bool { return m.kept != nil && m.kept.Err() == nil }

// keep holds on to op until the store has a newer version.
func (m *mainAgent) keep(op agora.Operation) (err error) {
	if m.outdate != nil {
		m.outdate()
	}
	m.seat.Operation, m.seat.Assessed = op, scope.Scope{}
	if op.Assessment != nil {
		if m.seat.Assessed, err = scope.Parse(op.Assessment.TargetPaths); err != nil {
			return err
		}
	}
	// Bounded, since a subagent that outlives its main agent's turn may never see one end.
	kept, outdate := context.WithTimeout(context.Background(), agora.MaxWait)
	m.kept, m.outdate = kept, outdate
	if m.hasOperation() {
		go func() {
			defer outdate()
			_, _ = m.guard.opts.Store.OperationGet(kept, agora.OperationGetParams{ID: op.ID, AfterVersion: op.Version, WaitMS: int(agora.MaxWait.Milliseconds())})
		}()
	}
	return nil
}

func (m *mainAgent) hasOperation() bool {
	return m.seat.Operation.ID != "" && m.seat.Operation.Status != agora.OperationEnded
}

func (m *mainAgent) forgetOperation() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.outdate != nil {
		m.outdate()
	}
}

// holdLease takes the direct edit's lease again if it was released or is running out.
func (m *mainAgent) holdLease(ctx context.Context) error {
	if lease := m.seat.Operation.Lease; lease != nil && time.Until(lease.ExpiresAt.Std()) > leaseMargin {
		return nil
	}
	op, err := m.guard.opts.Store.OperationLease(ctx, agora.OperationLeaseParams{ID: m.seat.Operation.ID})
	if err != nil {
		return err
	}
	return m.keep(op)
}

func (m *mainAgent) spendExemption(ctx context.Context, path string) error {
	if !m.hasOperation() {
		return m.seat.ProtectedDenial(path)
	}
	_, err := m.guard.opts.Store.ExemptionSpend(ctx, agora.ExemptionSpendParams{OperationID: m.seat.Operation.ID, Path: path})
	if errors.Is(err, agora.ErrForbidden) {
		return m.seat.ProtectedDenial(path)
	}
	return err
}
