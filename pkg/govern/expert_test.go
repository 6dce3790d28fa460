package govern_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestExperts(t *testing.T) {
	eachTaskStore(t, map[string]func(*testing.T, *taskRig){
		"AnswerWithinTheirLimits": expertsAnswerWithinTheirLimits,
		"HelpOnlyALiveDesigner":   expertsHelpOnlyALiveDesigner,
	})
}

func (r *taskRig) askExpert(parentID string) (agora.Expert, error) {
	return r.main.ExpertStart(r.t.Context(), agora.ExpertStartParams{ParentID: parentID, Question: "Can it overflow?"})
}

func (r *taskRig) awaitExpert(e agora.Expert) (agora.Expert, error) {
	return r.main.ExpertGet(r.t.Context(), agora.ExpertGetParams{ParentID: e.ParentID, ID: e.ID, WaitMS: int(agora.MaxWait.Milliseconds())})
}

// designers starts a high-risk task, and claims its two design steps.
func (r *taskRig) designers() (sighted, blind agora.Dispatch) {
	r.start(r.consented(agora.HighRiskTask))
	r.finish("snapshot")
	return r.take("software_design"), r.take("test_design")
}

func expertsAnswerWithinTheirLimits(t *testing.T, r *taskRig) {
	_, blind := r.designers()
	first, asked := check.Must(r.askExpert(blind.ID)), r.node.Claim()
	same(t, "a blind designer's helper", []any{asked.ID, asked.ParentID, asked.Step.Tools, asked.Step.Strict, len(asked.Step.WriteScope)},
		[]any{first.ID, blind.ID, agora.Toolset{}, true, 0})
	check.Contains(t, asked.Prompt, "[gac] role=expert step=test_design", "3 - 1 is 2", "Can it overflow?")
	check.Fails(t, check.Err(r.askExpert(asked.ID)), agora.ErrConflict, "GAC_EXPERT_PARENT_INVALID")
	second, mute := check.Must(r.askExpert(blind.ID)), r.node.Claim()
	check.Fails(t, check.Err(r.askExpert(blind.ID)), agora.ErrConflict, "GAC_EXPERT_BUDGET_EXCEEDED: 2 helpers are running")

	answered := make(chan agora.Expert)
	go func() { answered <- check.Must(r.awaitExpert(first)) }()
	r.node.Finish(asked, outcomeOf(agora.StepResult{Report: agora.ObjectOf(object{"status": "completed", "summary": "Yes", "artifact": "At the minimum"})}))
	same(t, "the answer", <-answered, agora.Expert{ID: first.ID, ParentID: blind.ID, Status: agora.Completed, Summary: "Yes", Artifact: "At the minimum"})
	r.node.Finish(mute, outcomeOf(agora.StepResult{}))
	second = check.Must(r.awaitExpert(second))
	same(t, "a helper with no report", second.Status, agora.Failed)
	check.Contains(t, second.Error, "GAC_REPORT_MISSING")

	check.Must(r.askExpert(blind.ID))
	last := check.Must(r.askExpert(blind.ID))
	check.Fails(t, check.Err(r.askExpert(blind.ID)), agora.ErrConflict, "has had its 4 helpers")
	r.wantRunning("software_design", "test_design")
	r.finish("test_design")
	same(t, "a helper whose designer has ended", check.Must(r.awaitExpert(last)).Status, agora.Cancelled)
	check.Contains(t, r.trail(), "gac/expert-started client:main")
}

func expertsHelpOnlyALiveDesigner(t *testing.T, r *taskRig) {
	sighted, blind := r.designers()
	expert := check.Must(r.askExpert(sighted.ID))
	same(t, "a sighted designer's helper", r.node.Claim().Step.Tools, agora.Toolset{Read: true})
	check.Fails(t, check.Err(r.awaitExpert(agora.Expert{ID: expert.ID, ParentID: blind.ID})), agora.ErrNotFound, "not a helper of this step")
	stranger := r.another()
	stranger.main = r.store.Client("stranger")
	check.Fails(t, check.Err(stranger.askExpert(sighted.ID)), agora.ErrNotFound, "no dispatch")
	check.Fails(t, check.Err(stranger.awaitExpert(expert)), agora.ErrNotFound, "no dispatch")

	check.OK(t, r.reopen("software_design"))
	same(t, "the helper of a stale attempt", check.Must(r.awaitExpert(expert)).Status, agora.Cancelled)
	check.Fails(t, check.Err(r.askExpert(sighted.ID)), agora.ErrConflict, "GAC_EXPERT_PARENT_INVALID")
	r.runTo()
	check.OK(t, r.design(agora.ApproveDesign, r.wantDue(agora.DueDesign).Design.ID))
	check.Fails(t, check.Err(r.askExpert(r.take("code").ID)), agora.ErrConflict, "GAC_EXPERT_PARENT_INVALID")
}
