package guard

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
	"github.com/agora/agora/pkg/govern"
	"github.com/agora/agora/pkg/mend"
	"github.com/agora/agora/pkg/project"
)

const lookTimeout = 20 * time.Second

// witness is what has been seen of one turn's changes.
type witness struct {
	tree *git.Tree
	// first is the checkout when the turn began and last at the latest report, unless
	// blind says why it could not be seen.
	first, last git.Marks
	blind       error
	// wrote says that a call of this turn could change files, and unreported that one
	// has since the latest report.
	wrote, unreported bool
	// findings have yet to reach the agent. With outside set, it must answer for them.
	findings []string
	outside  bool
}

// startTurn does the slow work while the model thinks.
func (m *mainAgent) startTurn(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.outdate != nil {
		m.outdate()
	}
	_ = m.refresh(ctx) // the first call tries again, and reports it
	m.lookFirst(ctx)
}

// stopTurn returns what the agent must hear before its turn may end.
func (m *mainAgent) stopTurn(ctx context.Context) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unreported = m.wrote // a background job may have gone on writing
	m.report(ctx)
	if !m.outside {
		return ""
	}
	return m.takeFindings()
}

// endTurn returns what the agent is to read with its next prompt.
func (m *mainAgent) endTurn(ctx context.Context) string {
	defer m.forgetOperation()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(ctx)
	return m.takeFindings()
}

// settle reports the changes so far, before the operation may change.
func (m *mainAgent) settle(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(ctx)
}

func (m *mainAgent) takeFindings() string {
	text := strings.Join(slices.Compact(m.findings), "\n")
	m.findings, m.outside = nil, false
	return text
}

// expectChanges precedes a call that was permitted. Its writes are no concern of
// the other agents at work in the checkout.
func (m *mainAgent) expectChanges(ctx context.Context, permit govern.Permit) {
	m.lookFirst(ctx)
	m.wrote, m.unreported = true, true
	m.guard.mu.Lock()
	defer m.guard.mu.Unlock()
	for _, other := range m.guard.mains {
		if other.root != m.root {
			continue
		}
		for _, path := range slices.Concat(permit.Assessed, permit.Protected) {
			other.excused[path] = other != m
		}
	}
}

func (m *mainAgent) lookFirst(ctx context.Context) {
	if m.first == nil && m.blind == nil {
		m.first, m.blind = m.look(ctx)
		m.last = m.first
	}
}

// look marks the checkout's files, by their paths from the project's root.
func (m *mainAgent) look(ctx context.Context) (_ git.Marks, err error) {
	// A cancelled call must not blind the rest of the turn.
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), lookTimeout, fmt.Errorf("git took more than %v", lookTimeout))
	defer cancel()
	if m.tree == nil {
		tree, err := git.Open(ctx, m.root)
		if err != nil {
			return nil, err
		}
		m.tree = tree
	}
	marks, err := m.tree.Contents(ctx)
	if err != nil {
		return nil, err
	}
	if m.tree.Dir != m.root {
		marks = m.fromRoot(marks)
	}
	delete(marks, project.File) // git may or may not ignore it
	if p, err := project.Load(m.root); err == nil {
		marks[project.File] = p.Hash
	}
	return marks, nil
}

// fromRoot is for a project below the top of its repository. The rest get absolute paths.
func (m *mainAgent) fromRoot(marks git.Marks) git.Marks {
	moved := make(git.Marks, len(marks))
	for path, mark := range marks {
		file := filepath.Join(m.tree.Dir, path)
		moved[filepath.ToSlash(strings.TrimPrefix(file, m.root+string(filepath.Separator)))] = mark
	}
	return moved
}

// report has the store set the changes since the last one against the operation.
func (m *mainAgent) report(ctx context.Context) {
	if !m.unreported {
		return
	}
	m.unreported = false
	seen := m.changes(ctx)
	if seen.Coverage == agora.WitnessComplete && len(seen.ChangedPaths) == 0 {
		return
	}
	found, err := m.record(ctx, seen)
	if err != nil {
		m.guard.opts.Logger.Warn("a turn's changes could not be recorded", "session", m.sessionID, "error", err)
		found.Text = fmt.Sprintf("The witness could not check this turn's changes %.200q: %v", seen.ChangedPaths[:min(len(seen.ChangedPaths), 20)], err)
	}
	if found.Text != "" {
		m.findings = append(m.findings, found.Text)
	}
	m.outside = m.outside || len(found.OutOfScope) > 0
}

func (m *mainAgent) changes(ctx context.Context) agora.OperationWitnessParams {
	now, err := git.Marks(nil), m.blind
	if err == nil {
		now, err = m.look(ctx)
	}
	if err != nil {
		return agora.OperationWitnessParams{Coverage: agora.WitnessUnknown, Note: agora.Clip(err.Error(), agora.MaxReasonChars)}
	}
	changed := now.Since(m.last)
	m.last = now
	m.guard.mu.Lock()
	changed = slices.DeleteFunc(changed, func(path string) bool { return m.excused[path] || now[path] == m.first[path] })
	m.guard.mu.Unlock()

	seen := agora.OperationWitnessParams{Coverage: agora.WitnessComplete, ChangedPaths: changed}
	if len(changed) > agora.MaxOperationPaths {
		// Many changes within the assessed paths must not crowd out one that is not.
		outside := m.seat.Assessed.Outside(m.root, changed)
		if len(outside) > 0 {
			seen.ChangedPaths = outside
		}
		seen.ChangedPaths = seen.ChangedPaths[:min(len(seen.ChangedPaths), agora.MaxOperationPaths)]
		seen.Coverage, seen.Note = agora.WitnessPartial, fmt.Sprintf("%d paths changed, %d of them outside the assessed ones", len(changed), len(outside))
	}
	for i, path := range seen.ChangedPaths {
		seen.ChangedPaths[i] = mend.Text(path)
	}
	return seen
}

// record begins an operation if there is none, so that skipping the assessment hides nothing.
func (m *mainAgent) record(ctx context.Context, seen agora.OperationWitnessParams) (agora.Witness, error) {
	opts := m.guard.opts
	err := m.refresh(ctx)
	if err == nil && !m.hasOperation() {
		if seen.Coverage == agora.WitnessUnknown {
			return agora.Witness{}, nil // nothing says that this turn was an edit
		}
		err = m.begin(ctx)
	}
	if err != nil {
		return agora.Witness{}, err
	}
	seen.ID = m.seat.Operation.ID
	return opts.Store.OperationWitness(ctx, seen)
}

func (m *mainAgent) begin(ctx context.Context) error {
	if m.seat.Project == nil {
		return m.seat.ProjectErr
	}
	op, err := m.guard.opts.Store.OperationBegin(ctx, agora.OperationBeginParams{
		MainAgent: agora.MainAgent{
			Checkout: agora.Checkout{NodeID: m.guard.opts.NodeID, Root: m.root}, SessionID: m.sessionID, ProjectFile: []byte(m.seat.Project.Text),
		},
		Reason: "files changed with no assessment",
	})
	if err != nil {
		return err
	}
	return m.keep(op)
}
