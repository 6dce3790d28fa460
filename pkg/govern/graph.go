package govern

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// This file turns the steps that the main agent asks for into the graph that the
// mode needs. The order among builders is the caller's; all other edges are the mode's.

func errGraph(code, format string, args ...any) error {
	return agora.Errorf(agora.ErrInvalid, code+": "+format, args...)
}

// stage is a step of which a task has at most one.
type stage struct {
	role          agora.StepRole
	id, objective string
	artifacts     []string
}

var (
	snapshotStage       = stage{role: agora.RoleSnapshot, id: "snapshot", objective: "Take a snapshot of the project, with its uncommitted work."}
	softwareDesignStage = stage{role: agora.RoleSoftwareDesign, id: "software_design", objective: "Design the software: its architecture and its detail."}
	testDesignStage     = stage{role: agora.RoleTestDesign, id: "test_design", objective: "Design the tests: their architecture and their detail."}
	planStage           = stage{role: agora.RoleVerificationDesign, id: "verification_design", objective: "Choose the cases that decide whether each criterion is met."}
	designReviewStage   = stage{role: agora.RoleReview, artifacts: []string{designPackage}} // only where it is asked for
	testRunStage        = stage{role: agora.RoleTestRun, id: "test_run", objective: "Merge the builders' work and run the plan's cases."}
	verifierStage       = stage{role: agora.RoleVerification, id: "verifier", objective: "Judge whether the tests that were run show what the plan says."}
	reviewerStage       = stage{role: agora.RoleReview, id: "reviewer", objective: "Review the change."}
	publishStage        = stage{role: agora.RolePublish, id: "publish", objective: "Put the verified work on a branch."}
)

const designPackage = "design_package"

// isDesignReview goes by what a review names as its artifacts, as dsh-gac-runtime does.
func isDesignReview(n agora.StepSpec) bool {
	parts := slices.Concat(artifactsOf(agora.RoleSoftwareDesign), artifactsOf(agora.RoleTestDesign), []string{designPackage})
	return n.Role == agora.RoleReview && slices.ContainsFunc(n.ExpectedArtifacts, func(name string) bool { return slices.Contains(parts, name) })
}

func (s stage) has(n agora.StepSpec) bool {
	return n.Role == s.role && isDesignReview(n) == (s.artifacts != nil)
}

// graph is steps in an order in which each follows those that it depends on.
type graph struct {
	steps []agora.TaskStep
	asked []agora.StepSpec
}

// buildGraph takes nodes that [checkNodes] has returned.
func buildGraph(mode agora.Mode, nodes []agora.StepSpec) []agora.TaskStep {
	g := graph{asked: nodes}
	last := []string{g.addStage(snapshotStage, nil)}
	if mode == agora.HighRiskTask || g.asks(softwareDesignStage) || g.asks(testDesignStage) || g.asks(designReviewStage) {
		last = []string{g.addStage(softwareDesignStage, last), g.addStage(testDesignStage, last)}
	}
	planned := g.addStage(planStage, last)
	if g.asks(designReviewStage) {
		planned = g.addStage(designReviewStage, []string{planned})
	}
	builders := g.addBuilders(planned)
	end := g.addStage(verifierStage, []string{g.addStage(testRunStage, builders)})
	if mode == agora.HighRiskTask || g.asks(reviewerStage) {
		end = g.addStage(reviewerStage, []string{end})
	}
	g.addStage(publishStage, []string{end})
	return g.steps
}

func (g *graph) asks(s stage) bool { return slices.ContainsFunc(g.asked, s.has) }

// addStage makes one step of all the nodes that belong to a stage, and returns its id.
func (g *graph) addStage(s stage, after []string) string {
	spec := agora.StepSpec{Role: s.role, WriteScope: []string{}, DependsOn: after, ExpectedArtifacts: s.artifacts}
	var objectives []string
	for _, n := range g.asked {
		if s.has(n) {
			spec.ID, spec.Agent = cmp.Or(spec.ID, n.ID), cmp.Or(spec.Agent, n.Agent)
			spec.Resources = union(spec.Resources, n.Resources)
			spec.RequiredCapabilities = union(spec.RequiredCapabilities, n.RequiredCapabilities)
			objectives = append(objectives, n.Objective)
		}
	}
	spec.ID = cmp.Or(spec.ID, freeID(s.id, g.asked))
	spec.Objective = cmp.Or(strings.Join(objectives, "\n"), s.objective)
	g.steps = append(g.steps, agora.TaskStep{StepSpec: spec, Status: agora.StepPending})
	return spec.ID
}

func freeID(id string, nodes []agora.StepSpec) string {
	for slices.ContainsFunc(nodes, func(n agora.StepSpec) bool { return n.ID == id }) {
		id += "_"
	}
	return id
}

// addBuilders keeps the order among them, also where it goes through another node.
func (g *graph) addBuilders(plan string) (ids []string) {
	before := map[string][]string{} // the nearest builders
	for _, n := range g.asked {
		for _, id := range n.DependsOn {
			if slices.Contains(ids, id) {
				before[n.ID] = union(before[n.ID], []string{id})
			} else {
				before[n.ID] = union(before[n.ID], before[id])
			}
		}
		if isBuilder(n.Role) {
			n.DependsOn = append([]string{plan}, before[n.ID]...)
			g.steps, ids = append(g.steps, agora.TaskStep{StepSpec: n, Status: agora.StepPending}), append(ids, n.ID)
		}
	}
	return ids
}

// sortNodes puts each node after those that it depends on, and otherwise keeps their order.
func sortNodes(nodes []agora.StepSpec) ([]agora.StepSpec, error) {
	byID := make(map[string]agora.StepSpec, len(nodes))
	for _, n := range nodes {
		if _, taken := byID[n.ID]; taken {
			return nil, errGraph("GAC_INVALID_DAG", "two nodes have the id %q; give each its own", n.ID)
		}
		byID[n.ID] = n
	}
	var sorted []agora.StepSpec
	placed := map[string]bool{}
	var visit func(path []string, id string) error
	visit = func(path []string, id string) error {
		n, known := byID[id]
		switch start := slices.Index(path, id); {
		case placed[id]:
			return nil
		case !known:
			return errGraph("GAC_INVALID_DAG", "node %q depends on %q, which is not a node; add it, or take it out of depends_on", path[len(path)-1], id)
		case start >= 0:
			return errGraph("GAC_DAG_CYCLE", "%s -> %s; take one of these out of depends_on", strings.Join(path[start:], " -> "), id)
		}
		for _, earlier := range n.DependsOn {
			if err := visit(append(path, id), earlier); err != nil {
				return err
			}
		}
		placed[id], sorted = true, append(sorted, n)
		return nil
	}
	for _, n := range nodes {
		if err := visit(nil, n.ID); err != nil {
			return nil, err
		}
	}
	return sorted, nil
}
