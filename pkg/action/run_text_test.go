package action

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestRunText(t *testing.T) {
	member := func(id string, role agora.MemberRole, round int) agora.Member {
		return agora.Member{
			ID: id, DispatchID: "dispatch-" + strings.Repeat(id, 8), RuntimeTargetRef: "dsh:n:" + id, Role: role, Round: round,
			Status: agora.Completed, StartedAt: 1000, CompletedAt: 3500,
		}
	}
	a, b, judge := member("a", agora.RolePrimary, 1), member("b", agora.RoleInvestigator, 1), member("c", agora.RoleArbitrator, 2)
	a.Usage = &agora.Usage{TotalTokens: new(int64(150))}
	a.ResultEnvelope = &agora.Envelope{Evidence: []agora.Evidence{{ID: "e1", Kind: "log", Label: "bench\x1b[2J"}}}
	a.ResultEnvelope.Claims = []agora.Claim{{Statement: "It uses SQLite"}}
	judge.RuntimeTargetRef, judge.SelfReview = a.RuntimeTargetRef, true
	run := agora.Run{
		ID: "run-1", RunRequest: agora.RunRequest{Prompt: "How\nslow?", Mode: agora.ModeCouncil}.WithDefaults(),
		Status: agora.RunCompleted, StopReason: "coordination completed", KnownUsage: *a.Usage, Members: []agora.Member{a, b, judge},
		Synthesis: &agora.Synthesis{
			Answer: "\x1b]0;title\aIt is 12ms.\nVerified:   yes", UnverifiedReason: "the arbitrator cited no evidence",
			Agreements: []string{"it uses sqlite"},
			Conflicts: []agora.Conflict{{Kind: agora.ClaimConflict, Positions: []agora.Position{
				{MemberID: "a", Statement: "延迟是 12ms", EvidenceIDs: []string{"a:e1"}},
				{MemberID: "b", Statement: "the latency of one request is 15 ms"},
			}}},
		},
	}
	const want = `Run:        run-1
Mode:       council
Prompt:     How slow?

Answer:
  It is 12ms.
  Verified:   yes

Conflicts:
  1. The members disagree (open)
     dsh:n:a (primary)          | dsh:n:b (investigator)
     延迟是 12ms                | the latency of one request
                                | is 15 ms
     evidence: e1               | evidence: none

Agreed:
  - It uses SQLite

Evidence:
  dsh:n:a (primary)
    - e1 (log): bench

Members:
  AGENT    ROLE          DISPATCH  TIME  TOKENS   STATUS
  dsh:n:a  primary       aaaaaaaa  2.5s  150      completed
  dsh:n:b  investigator  bbbbbbbb  2.5s  unknown  completed
  dsh:n:a  arbitrator    cccccccc  2.5s  unknown  completed

Usage:      tokens at least 150, tool calls unknown, cost unknown
Budget:     agents 4, dispatches 6, time 30m0s
Warning:    self-review: dsh:n:a (arbitrator) judges work that it did itself
Verified:   no: the arbitrator cited no evidence
Status:     completed
Stopped:    coordination completed`
	check.Is(t, RunText(RunState{Run: run}, 60), want)
	const stacked = "     dsh:n:b (investigator)\n       the latency of one request is 15 ms\n       evidence: none\n"
	if narrow := RunText(RunState{Run: run}, 40); !strings.Contains(narrow, stacked) {
		t.Errorf("in a narrow terminal:\n%s", narrow)
	}
}
