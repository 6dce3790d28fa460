package action

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agora/agora/pkg/agora"
)

func startExpert(ctx context.Context, env Env, in expertStartInput) (Result[agora.Expert], error) {
	return in.consult(ctx, env, 0, ReadOn{}, func() (agora.Expert, error) {
		return env.Store.ExpertStart(ctx, agora.ExpertStartParams{ParentID: env.ParentID, Question: in.Question, ExpectedArtifact: in.ExpectedArtifact})
	})
}

func expertStatus(ctx context.Context, env Env, in expertStatusInput) (Result[agora.Expert], error) {
	return in.consult(ctx, env, longestWait, in.ReadOn, func() (agora.Expert, error) {
		return env.Store.ExpertGet(ctx, agora.ExpertGetParams{ParentID: env.ParentID, ID: in.HelperID})
	})
}

// consult describes the helper that call returns, after the wait.
func (w helperWait) consult(ctx context.Context, env Env, usualWait time.Duration, from ReadOn, call func() (agora.Expert, error)) (res Result[agora.Expert], err error) {
	if env.ParentID == "" {
		return res, agora.Errorf(agora.ErrConflict, "GAC_EXPERT_PARENT_INVALID: only a designer in a governed task has helpers. Work the question out yourself")
	}
	wait, err := waitFor(env, w.WaitSeconds, usualWait)
	if err = cmp.Or(err, from.check()); err != nil {
		return res, err
	}
	helper, err := call()
	if err != nil {
		return res, err
	}
	ended := func(e agora.Expert) bool { return e.Status.Terminal() }
	helper, err = holdUntil(ctx, wait, helper, ended, func(e agora.Expert, holdMS int) (agora.Expert, error) {
		return env.Store.ExpertGet(ctx, agora.ExpertGetParams{ParentID: env.ParentID, ID: e.ID, WaitMS: holdMS})
	})
	if err != nil {
		return res, advise(err, "The helper_id is "+cell(helper.ID)+".")
	}
	var s sheet
	s.field("Helper", cell(helper.ID))
	s.field("Status", cell(helper.Status))
	s.section("Error", quoted(helper.Error))
	s.section("Summary", quoted(helper.Summary))
	s.section("Answer", quoted(helper.Artifact))
	if len(helper.Artifact) > copyBytes {
		helper.Artifact = "" // the text has it, in parts
	}
	again := fmt.Sprintf(`%s with action "status" and helper_id %q`, GacExpert, cell(helper.ID))
	text, rest := textWindow(env, s.text(), from.Offset)
	switch {
	case rest != 0:
		return result(helper, text, readOnAdvice(rest, "call "+again+", and")), nil
	case ended(helper):
		return result(helper, text, "The design stays your work: weigh this, and go on."), nil
	default:
		return result(helper, text, "To wait for the answer, call "+again+"."), nil
	}
}
