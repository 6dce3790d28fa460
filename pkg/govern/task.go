package govern

import (
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/scope"
)

// task is a governed task as it is stored. Its methods are the decisions: they do no
// I/O, and leave what must follow in effects, which [taskTx] carries out.
type task struct {
	agora.GovernedTask `json:"task"`
	// Who is the caller that created it, whose rights each step has.
	Who agora.Principal `json:"who"`
	// Request is the hash of what was asked for, by which a repeat is known.
	Request     string           `json:"request"`
	ProjectHash string           `json:"project_hash"`
	StepSeconds int              `json:"step_seconds"`
	Books       map[string]*book `json:"books"` // by step
	// Repairs counts the rounds of repair since the main agent last stepped in.
	Repairs int `json:"repairs,omitzero"`
	// Earlier is the last judgement that a change to the work made void.
	Earlier *judgement `json:"earlier,omitzero"`
	// Closing says that the main agent has asked for the work to be published.
	Closing bool `json:"closing,omitzero"`
	// Experts lists the helpers of each designer's dispatch, by its id.
	Experts map[string][]string `json:"experts,omitempty"`

	project *project.Project // as it was pinned
	effects taskEffects
	// budget bounds the comparing of paths in one write, which all others wait for.
	budget scope.Budget
	scopes map[string]scope.Scope // by step, as far as they were needed
}

// book is what a task keeps of a step besides what it shows.
type book struct {
	// AgentModel is the model of the step's agent, where the project routes to no other.
	AgentModel string `json:"agent_model,omitzero"`
	// Failures counts the failed attempts since the step was last reset.
	Failures int `json:"failures,omitzero"`
	// Brief says why the step is done again, and Fault what its last attempt got wrong.
	Brief string `json:"brief,omitzero"`
	Fault string `json:"fault,omitzero"`
	// Objection is what a judge last held against the work.
	Objection string `json:"objection,omitzero"`
	// Inputs are the builders whose work the attempt started from.
	Inputs []string `json:"inputs,omitempty"`
	// Kept is a builder's earlier work, which a repair goes on from.
	Kept *work `json:"kept,omitzero"`
	// Parts are a designer's half of the design.
	Parts []agora.DesignPart `json:"parts,omitempty"`
	// Suspects are the steps to reopen, when this one has found fault with them.
	Suspects []string `json:"suspects,omitempty"`
}

// work is what a builder has changed.
type work struct {
	Commit string   `json:"commit"`
	Paths  []string `json:"paths"`
}

// judgement is what the verifier and the reviewer made of one tree.
type judgement struct {
	Verification *agora.Verification `json:"verification"`
	Review       *agora.Findings     `json:"review"`
}

type taskEffects struct {
	events   []taskEvent
	stops    []halting
	released []string // steps whose leases are to be freed
}

// taskEvent is an entry for the audit trail.
type taskEvent struct {
	kind    string
	details details
}

// halting is a dispatch to cancel.
type halting struct{ dispatchID, reason string }

func (t *task) record(kind string, details details) {
	t.effects.events = append(t.effects.events, taskEvent{kind, details})
}

const maxNotices = 50

// setNotices sets what the person who approves the merge is told.
func (t *task) setNotices(first, then []string) {
	all := union(first, then)
	t.Notices = all[:min(len(all), maxNotices)]
}

func (t *task) isOpen() bool { return t.ID != "" && !t.Status.Terminal() }

func (t *task) book(s *agora.TaskStep) *book {
	if t.Books[s.ID] == nil {
		t.Books[s.ID] = &book{}
	}
	return t.Books[s.ID]
}

// stepsWhere returns steps in the order of the graph.
func (t *task) stepsWhere(wanted func(*agora.TaskStep) bool) (found []*agora.TaskStep) {
	for i := range t.Steps {
		if wanted(&t.Steps[i]) {
			found = append(found, &t.Steps[i])
		}
	}
	return found
}

// firstStep returns nil if there is none.
func (t *task) firstStep(wanted func(*agora.TaskStep) bool) *agora.TaskStep {
	for i := range t.Steps {
		if wanted(&t.Steps[i]) {
			return &t.Steps[i]
		}
	}
	return nil
}

func (t *task) step(id string) *agora.TaskStep {
	return t.firstStep(func(s *agora.TaskStep) bool { return s.ID == id })
}

func withRole(roles ...agora.StepRole) func(*agora.TaskStep) bool {
	return func(s *agora.TaskStep) bool { return slices.Contains(roles, s.Role) }
}

func withStatus(statuses ...agora.StepStatus) func(*agora.TaskStep) bool {
	return func(s *agora.TaskStep) bool { return slices.Contains(statuses, s.Status) }
}

var (
	building  = withRole(agora.RoleBuilder, agora.RoleTestBuilder)
	designing = withRole(designers...)
)

// reviewsDesign tells a review of the design, before its approval, from that of the work.
func reviewsDesign(s *agora.TaskStep) bool { return isDesignReview(s.StepSpec) }

func reviewsWork(s *agora.TaskStep) bool { return s.Role == agora.RoleReview && !reviewsDesign(s) }

// judging steps must have the very tree that the cases were run on.
func judging(s *agora.TaskStep) bool {
	return s.Role == agora.RoleVerification || reviewsWork(s) || s.Role == agora.RolePublish
}

func idsOf(steps []*agora.TaskStep) (ids []string) {
	for _, s := range steps {
		ids = append(ids, s.ID)
	}
	return ids
}

func (t *task) confirmed() bool { return t.Consent != nil && t.Consent.Status == agora.AskAllowed }

// approved is also true of a task that has no designers.
func (t *task) approved() bool {
	if t.firstStep(designing) == nil {
		return true
	}
	d := t.Design
	return d != nil && d.Decision != nil && d.Decision.DesignID == d.ID && d.Decision.Decision == agora.DesignApproved
}
