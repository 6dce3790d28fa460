package hub_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func askQuestion(d agora.Dispatch) agora.AskOpenParams {
	return agora.AskOpenParams{Fence: d.Fence(), AskID: agora.AskIDPrefix + uuid.NewString(), Inquiry: agora.Inquiry{
		Questions: []agora.Question{{ID: "colour", Text: "Which colour?", Options: []string{"red", "green"}}},
	}}
}

func askPermission(d agora.Dispatch, policy agora.Policy) agora.AskOpenParams {
	p := askQuestion(d)
	p.Inquiry, p.Policy = agora.Inquiry{Call: &agora.ToolCall{Tool: "bash", Input: `{"command":"deploy --key secret"}`}}, policy
	return p
}

// desk is a store with one node, one caller, and someone who is signed in.
type desk struct {
	*testkit.Store
	w              *testkit.Worker
	caller, member agora.Service
}

func (k desk) start(t *testing.T, request agora.Request) agora.Dispatch {
	request.Prompt = "p"
	check.Must(create(t, k.caller, request))
	d := k.w.Claim()
	t.Cleanup(func() {
		check.Must(k.caller.DispatchCancel(context.Background(), agora.DispatchCancelParams{ID: d.ID}))
	})
	return d
}

func (k desk) open(t *testing.T, p agora.AskOpenParams) agora.Ask {
	return check.Must(k.w.Service.AskOpen(t.Context(), p))
}

func (k desk) hold(t *testing.T, p agora.AskOpenParams) func() (agora.Ask, error) {
	p.WaitMS = longWait
	return async(func() (agora.Ask, error) { return k.w.Service.AskOpen(t.Context(), p) })
}

func (k desk) status(t *testing.T, id string) agora.AskStatus {
	return check.Must(k.caller.AskGet(t.Context(), agora.IDParams{ID: id})).Status
}

func decide(t *testing.T, s agora.Service, id string, verdict agora.Verdict) (agora.Ask, error) {
	return s.AskDecide(t.Context(), agora.AskDecideParams{ID: id, Verdict: verdict})
}

// audited returns the audit log's entries on an ask, as "actor action delegated".
func (k desk) audited(t *testing.T, id string) (entries []string) {
	for _, e := range check.Must(k.Admin().AuditList(t.Context(), agora.Page{})).Entries {
		if details := string(e.Details); e.Subject == id {
			check.Equal(t, "names the tool and hides its input", strings.Contains(details, `"bash"`) && !strings.Contains(details, "secret"), true)
			entries = append(entries, fmt.Sprint(e.Actor, " ", e.Action, " ", strings.Contains(details, `"delegated":true`)))
		}
	}
	return entries
}

// The cases share a store, and each leaves no work behind.
func TestAsks(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		k := desk{s, s.Worker("n"), s.Client("caller"), s.Human(agora.RoleMember)}
		t.Run("QuestionWaitsForItsAnswer", k.questionWaitsForItsAnswer)
		t.Run("OnlyAHumanDecides", k.onlyAHumanDecides)
		t.Run("DelegatedPolicies", k.delegatedPolicies)
		t.Run("SeveralAtOnce", k.severalAtOnce)
		t.Run("Expiry", k.expiry)
		t.Run("LapsedAttemptAsksAnew", k.lapsedAttemptAsksAnew)
		t.Run("DecisionStaysWithItsAttempt", k.decisionStaysWithItsAttempt)
		t.Run("ReplyByContext", k.replyByContext)
		t.Run("Steering", k.steering)
		t.Run("Prune", k.prune)
	})
}

func (k desk) questionWaitsForItsAnswer(t *testing.T) {
	d := k.start(t, agora.Request{})
	waited := async(func() (agora.Dispatch, error) {
		return k.caller.DispatchGet(t.Context(), agora.DispatchGetParams{ID: d.ID, WaitMS: longWait})
	})
	p := askQuestion(d)
	held := k.hold(t, p)
	seen := check.Must(waited())
	check.Equal(t, "state", []any{seen.Status, seen.Waiting, seen.Ask.Inquiry}, []any{agora.Claimed, agora.WaitNeedsAnswer, p.Inquiry})
	check.Equal(t, "listed", check.Must(k.caller.DispatchList(t.Context(), agora.DispatchListParams{IDPrefix: d.ID})).Dispatches[0].Ask, seen.Ask)
	check.Equal(t, "found", check.Must(k.caller.DispatchSearch(t.Context(), agora.DispatchSearchParams{Status: agora.Claimed})).Dispatches[0].Ask, seen.Ask)
	brief := check.Must(k.caller.DispatchList(t.Context(), agora.DispatchListParams{IDPrefix: d.ID, Brief: true})).Dispatches[0]
	check.Equal(t, "brief", []any{brief.Waiting, brief.Ask == nil}, []any{agora.WaitNeedsAnswer, true})

	reply := agora.DispatchReplyParams{ID: d.ID, Text: "red, green"}
	stranger := k.Client("stranger")
	check.Fails(t, check.Err(stranger.DispatchReply(t.Context(), reply)), agora.ErrNotFound)
	check.Fails(t, check.Err(stranger.AskGet(t.Context(), agora.IDParams{ID: p.AskID})), agora.ErrNotFound)
	check.Equal(t, "a stranger's asks", len(check.Must(stranger.AskList(t.Context(), agora.AskListParams{DispatchID: d.ID})).Asks), 0)
	check.Fails(t, check.Err(k.member.DispatchReply(t.Context(), reply)), agora.ErrForbidden)
	check.Fails(t, check.Err(k.member.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: d.ID})), agora.ErrForbidden)
	check.Fails(t, check.Err(k.member.DispatchRetry(t.Context(), agora.IDParams{ID: d.ID})), agora.ErrForbidden)
	check.Fails(t, check.Err(k.Client("caller", "dsh:n:other").DispatchReply(t.Context(), reply)), agora.ErrForbidden, "may not use")
	check.Fails(t, check.Err(decide(t, k.member, p.AskID, agora.Allow)), agora.ErrConflict, "question")
	check.Fails(t, check.Err(k.caller.DispatchReply(t.Context(), reply)), agora.ErrInvalid, "takes one")

	reply.Text = "2"
	replied := check.Must(k.caller.DispatchReply(t.Context(), reply))
	answered := check.Must(held())
	check.Equal(t, "answers", answered.Answers, []agora.Answer{{ID: "colour", Selected: []string{"green"}}})
	check.Equal(t, "the reply's ask", *replied.Ask, answered)
	check.Equal(t, "waiting", replied.Dispatch.Waiting, "")
	check.Fails(t, check.Err(k.caller.DispatchReply(t.Context(), reply)), agora.ErrConflict, "cannot be steered")
	k.w.Complete(d, "done")
	log := logOf(t, k.caller, d.ID, 0)
	check.Equal(t, "log", story(log), "<started><asked><settled><finished>")
	check.Equal(t, "asked", log[1].Ask, seen.Ask)
	check.Equal(t, "settled", log[replied.Event-1].Ask.Answers, answered.Answers)
}

func (k desk) onlyAHumanDecides(t *testing.T) {
	d := k.start(t, agora.Request{ContextID: "human"})
	p := askPermission(d, "")
	a := k.open(t, p)
	check.Equal(t, "link", a.URL, k.Server.URL()+"/dashboard/approvals/"+a.ID)
	check.Equal(t, "waiting", get(t, k.caller, d.ID).Waiting, agora.WaitNeedsApproval)
	for _, token := range []agora.Service{k.Admin(), k.caller} {
		check.Fails(t, check.Err(decide(t, token, a.ID, agora.Allow)), agora.ErrForbidden)
		check.Fails(t, check.Err(token.DispatchReply(t.Context(), agora.DispatchReplyParams{ID: d.ID, AskID: a.ID, Text: "yes"})), agora.ErrForbidden, a.URL)
		check.Fails(t, check.Err(token.DispatchReply(t.Context(), agora.DispatchReplyParams{ID: d.ID, Text: "yes"})), agora.ErrConflict, a.URL)
		check.Fails(t, check.Err(token.DispatchReply(t.Context(), agora.DispatchReplyParams{ContextID: "human", Text: "yes"})), agora.ErrNotFound)
	}
	check.Fails(t, check.Err(decide(t, k.w.Service, a.ID, agora.Allow)), agora.ErrForbidden)
	otherPolicy, otherCall := p, p
	otherPolicy.Policy, otherCall.Call = agora.PolicyAllow, &agora.ToolCall{Tool: "bash", Input: "{}"}
	for _, repeat := range []agora.AskOpenParams{otherPolicy, otherCall} {
		check.Fails(t, check.Err(k.w.Service.AskOpen(t.Context(), repeat)), agora.ErrConflict, "ask_id")
	}

	k.Stop()
	k.Start()
	held := k.hold(t, p)
	allowed := check.Must(decide(t, k.member, a.ID, agora.Allow))
	check.Equal(t, "decision", []any{allowed.Status, allowed.DecidedBy, allowed.Call}, []any{agora.AskAllowed, "user:member", p.Call})
	check.Equal(t, "what the node learns", check.Must(held()), allowed)
	check.Equal(t, "repeated", check.Must(decide(t, k.member, a.ID, agora.Allow)), allowed)
	check.Fails(t, check.Err(decide(t, k.member, a.ID, agora.Deny)), agora.ErrConflict, "allowed by user:member")
	check.Equal(t, "audit", k.audited(t, a.ID), []string{"user:member permission.allow false"})
	check.Equal(t, "the same call again", k.open(t, askPermission(d, "")).Status, agora.AskOpen)
}

func (k desk) delegatedPolicies(t *testing.T) {
	d := k.start(t, agora.Request{})
	for policy, want := range map[agora.Policy]agora.AskStatus{agora.PolicyAllow: agora.AskAllowed, agora.PolicyDeny: agora.AskDenied} {
		p := askPermission(d, policy)
		check.Equal(t, "status, and on a repeat", []any{k.open(t, p).Status, k.open(t, p).Status}, []any{want, want})
		check.Equal(t, "audit", k.audited(t, p.AskID), []string{"node:n permission." + string(policy) + " true"})
	}
	a := k.open(t, askPermission(d, agora.PolicyCaller))
	check.Fails(t, check.Err(k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ID: d.ID, Text: "yes, if it is safe"})), agora.ErrInvalid)
	check.Equal(t, "status", check.Must(k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ID: d.ID, Text: "允许"})).Ask.Status, agora.AskAllowed)
	check.Equal(t, "audit", k.audited(t, a.ID), []string{"client:caller permission.allow true"})
	question := askQuestion(d)
	question.Policy = agora.PolicyAllow
	check.Equal(t, "a question under a policy", k.open(t, question).Status, agora.AskOpen)
	k.w.Complete(d, "done")
	check.Equal(t, "log", story(logOf(t, k.caller, d.ID, 0)), "<started><settled><settled><asked><settled><asked><settled><finished>")
}

func (k desk) severalAtOnce(t *testing.T) {
	d := k.start(t, agora.Request{})
	opened := []string{k.open(t, askPermission(d, "")).ID}
	var last agora.AskOpenParams
	for len(opened) < agora.MaxOpenAsks {
		last = askQuestion(d)
		opened = append(opened, k.open(t, last).ID)
	}
	check.Fails(t, check.Err(k.w.Service.AskOpen(t.Context(), askQuestion(d))), agora.ErrConflict, "asks open")
	last.Withdraw = true
	check.Equal(t, "withdrawn", k.open(t, last).Status, agora.AskVoid)
	last.Withdraw = false
	check.Equal(t, "a withdrawn ask's late repeat", k.open(t, last).Status, agora.AskVoid)

	replied := check.Must(k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ID: d.ID, Text: "red"}))
	check.Equal(t, "answered, and shown", []string{replied.Ask.ID, replied.Dispatch.Ask.ID}, []string{opened[1], opened[0]})
	next := async(func() (agora.Dispatch, error) {
		return k.caller.DispatchGet(t.Context(), agora.DispatchGetParams{ID: d.ID, After: replied.Event, WaitMS: longWait})
	})
	check.Must(decide(t, k.member, opened[0], agora.Deny))
	check.Equal(t, "the ask that was behind it", check.Must(next()).Ask.ID, opened[2])

	var listed []string
	for p := (agora.AskListParams{Status: agora.AskOpen, Kind: agora.AskQuestion, Page: agora.Page{Limit: 20}}); ; {
		page := check.Must(k.member.AskList(t.Context(), p))
		for _, a := range page.Asks {
			listed = append(listed, a.ID)
		}
		if p.Cursor = string(page.NextCursor); p.Cursor == "" {
			break
		}
	}
	slices.Reverse(listed)
	check.Equal(t, "open questions", listed, opened[2:len(opened)-1])
}

func (k desk) expiry(t *testing.T) {
	d := k.start(t, agora.Request{})
	p := askPermission(d, "")
	p.TimeoutSeconds = 30
	k.open(t, p)
	patient, held := k.open(t, askQuestion(d)), k.hold(t, p)
	k.Advance(31 * time.Second)
	check.Equal(t, "statuses", []any{check.Must(held()).Status, k.status(t, patient.ID)}, []any{agora.AskExpired, agora.AskOpen})
	check.Fails(t, check.Err(decide(t, k.member, p.AskID, agora.Allow)), agora.ErrConflict, "expired")
	check.Equal(t, "audit", k.audited(t, p.AskID), []string{"store permission.expire false"})
}

func (k desk) lapsedAttemptAsksAnew(t *testing.T) {
	d := k.start(t, agora.Request{})
	p := askPermission(d, "")
	first := k.open(t, p)
	k.Advance(3 * time.Minute)
	check.Equal(t, "states", []any{get(t, k.caller, d.ID).Status, k.status(t, first.ID)}, []any{agora.Pending, agora.AskVoid})
	check.Fails(t, check.Err(decide(t, k.member, first.ID, agora.Allow)), agora.ErrConflict, "attempt was lost")

	again := k.open(t, p)
	check.Equal(t, "asked anew", []any{again.Status, again.ID != first.ID, again.ExpiresAt}, []any{agora.AskOpen, true, first.ExpiresAt})
	held := k.hold(t, p)
	check.Must(decide(t, k.member, again.ID, agora.Allow))
	check.Equal(t, "status", check.Must(held()).Status, agora.AskAllowed)
	k.w.Complete(d, "done")
	check.Equal(t, "log", story(logOf(t, k.caller, d.ID, 0)), "<started><asked><settled><requeued><resumed><asked><settled><finished>")
	check.Equal(t, "audit", k.audited(t, first.ID), []string{"store permission.void false"})
}

func (k desk) decisionStaysWithItsAttempt(t *testing.T) {
	p := askPermission(k.start(t, agora.Request{}), "")
	check.Must(decide(t, k.member, k.open(t, p).ID, agora.Allow))
	k.w.Restart()
	d := k.w.Claim()
	check.Fails(t, check.Err(k.w.Service.AskOpen(t.Context(), p)), agora.ErrFenced)
	p.Fence = d.Fence()
	check.Fails(t, check.Err(k.w.Service.AskOpen(t.Context(), p)), agora.ErrConflict, "ask_id")

	p = askPermission(d, "")
	k.open(t, p)
	held := k.hold(t, p)
	cancelled := check.Must(k.caller.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: d.ID}))
	check.Fails(t, check.Err(held()), agora.ErrFenced)
	check.Equal(t, "after a cancel", []any{cancelled.Waiting, k.status(t, p.AskID)}, []any{agora.WaitReason(""), agora.AskVoid})
}

func (k desk) prune(t *testing.T) {
	check.Equal(t, "has asks", len(check.Must(k.caller.AskList(t.Context(), agora.AskListParams{})).Asks) > 0, true)
	k.Advance(time.Minute)
	check.Must(k.Admin().Prune(t.Context(), agora.PruneParams{OlderThanSeconds: 1}))
	check.Equal(t, "asks", len(check.Must(k.Admin().AskList(t.Context(), agora.AskListParams{})).Asks), 0)

	k.w.Heartbeat()
	d := k.start(t, agora.Request{RuntimeTargetRef: "default"})
	a := k.open(t, askQuestion(d))
	reused := agora.DispatchReplyParams{ID: d.ID, Text: "green", IdempotencyKey: "message-2"}
	check.Equal(t, "what a pruned reply's key answers", check.Must(k.caller.DispatchReply(t.Context(), reused)).Ask.ID, a.ID)
}

func TestAsksAcrossServers(t *testing.T) {
	a, b := twoServers(t)
	k := desk{a, a.Worker("n"), b.Client("caller"), b.Human(agora.RoleMember)}
	d, rival := k.start(t, agora.Request{}), a.Human(agora.RoleAdmin)
	for range 10 {
		p := askPermission(d, "")
		k.open(t, p)
		held := k.hold(t, p)
		denial := async(func() (agora.Ask, error) { return decide(t, rival, p.AskID, agora.Deny) })
		_, allowErr := decide(t, k.member, p.AskID, agora.Allow)
		winner, loser := agora.AskAllowed, check.Err(denial())
		if loser == nil {
			winner, loser = agora.AskDenied, allowErr
		}
		check.Fails(t, loser, agora.ErrConflict)
		check.Equal(t, "status and audit entries", []any{check.Must(held()).Status, len(k.audited(t, p.AskID))}, []any{winner, 1})

		first, next := k.open(t, askQuestion(d)), k.open(t, askQuestion(d))
		reply := agora.DispatchReplyParams{ID: d.ID, Text: "red", IdempotencyKey: first.ID}
		twin := async(func() (agora.Replied, error) { return a.Admin().DispatchReply(t.Context(), reply) })
		check.Equal(t, "both tries' ask", []string{check.Must(b.Admin().DispatchReply(t.Context(), reply)).Ask.ID, check.Must(twin()).Ask.ID}, []string{first.ID, first.ID})
		check.Equal(t, "the next question", k.status(t, next.ID), agora.AskOpen)
		check.Must(k.caller.DispatchReply(t.Context(), agora.DispatchReplyParams{ID: d.ID, Text: "red"}))
	}
}
