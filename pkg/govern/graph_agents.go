package govern

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// toolsOf is [toolsetOf], and strict for a blind role if the project requires that.
// The other capabilities that a project can require hold for every governed agent.
func (t *task) toolsOf(role agora.StepRole) (tools agora.Toolset, strict bool) {
	tools, strict = toolsetOf(role, t.Mode, t.project)
	return tools, strict || isBlind(role) && slices.Contains(t.project.Execution.RequiredCapabilities, "role_isolation")
}

// staff gives each step an agent of the task's node. If preferred is not empty, it
// names the agent of every step that names none itself.
func (t *task) staff(agents []agora.Agent, preferred string) error {
	for _, s := range t.stepsWhere(func(s *agora.TaskStep) bool { return s.Role.HasAgent() }) {
		agent, err := t.agentFor(s, agents, cmp.Or(s.Agent, preferred))
		if err != nil {
			return err
		}
		s.Agent = agent.AgentRef
		t.book(s).AgentModel = string(agent.Model)
	}
	// The tests run in the sandbox of an agent that wrote what they run.
	for _, s := range t.stepsWhere(func(s *agora.TaskStep) bool { return !s.Role.HasAgent() }) {
		s.Agent = t.firstStep(building).Agent
	}
	return nil
}

func (t *task) agentFor(s *agora.TaskStep, agents []agora.Agent, named string) (agora.Agent, error) {
	var unfit []string
	for _, a := range agents {
		if named != a.AgentRef && named != agora.TargetRef(t.NodeID, a.AgentRef) && (named != "" || a.Diagnostic) {
			continue
		}
		lacks := t.lacking(s, a)
		if lacks == "" {
			return a, nil
		}
		unfit = append(unfit, a.AgentRef+" "+lacks)
	}
	why := strings.Join(unfit, "; ")
	if why == "" {
		why = "it has no agent " + cmp.Or(named, "that does real work") + " that you may use"
	}
	return agora.Agent{}, agora.Errorf(agora.ErrConflict, "GAC_UNSCHEDULABLE_CAPABILITIES: nobody on node %s can be %s (%s): %s. Start an agent there that can, or name another",
		t.NodeID, s.ID, s.Role, why)
}

// lacking says why an agent cannot take a step, or returns "".
func (t *task) lacking(s *agora.TaskStep, a agora.Agent) string {
	_, strict := t.toolsOf(s.Role)
	needs := agora.Request{Limits: t.limitsOf(s), Step: &agora.Step{Strict: strict}}
	for _, feature := range needs.Needs() {
		if feature == agora.FeatureToolLimits && !slices.Contains(a.Features, feature) {
			return "cannot keep the role's limits on tools, as a DSH agent can"
		} else if !slices.Contains(a.Features, feature) {
			return "lacks the feature " + string(feature)
		}
	}
	has := append([]string{implementationCapability, verificationCapability, reviewCapability}, a.Pools()...)
	for _, executor := range t.project.Executors {
		if slices.Contains(executor.Names, a.AgentRef) {
			has = append(has, executor.Capability)
		}
	}
	for _, capability := range s.RequiredCapabilities {
		if !slices.Contains(has, capability) {
			return "lacks the capability " + capability
		}
	}
	return ""
}

// modelOf returns "" if neither the project nor the step's agent names its model.
func (t *task) modelOf(s *agora.TaskStep) string {
	if !s.Role.HasAgent() {
		return ""
	}
	return cmp.Or(t.project.Route(s.Role).Model, t.book(s).AgentModel)
}

// checkModels refuses, where the project asks for that, a judge that may be a builder's model.
func (t *task) checkModels() error {
	if !t.project.Execution.IndependentModels {
		return nil
	}
	for _, judge := range t.stepsWhere(withRole(agora.RoleVerification, agora.RoleReview)) {
		for _, builder := range t.stepsWhere(building) {
			if a, b := t.modelOf(judge), t.modelOf(builder); a == "" || b == "" || a == b {
				return errGraph("GAC_MODELS_NOT_INDEPENDENT", "the project wants %s and %s on different models, but they have %s and %s; give one another agent, or have the user set execution.role_routes",
					judge.ID, builder.ID, cmp.Or(a, "an unknown one"), cmp.Or(b, "an unknown one"))
			}
		}
	}
	return nil
}
