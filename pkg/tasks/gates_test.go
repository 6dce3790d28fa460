package tasks_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// ownTask is a task as its owner, a client, uses it.
type ownTask struct {
	agora.Task
	t     *testing.T
	owner agora.Service
}

func newOwnTask(t *testing.T, owner agora.Service, p agora.TaskCreateParams, stages ...agora.Stage) ownTask {
	t.Helper()
	if p.Title = t.Name(); len(stages) > 0 {
		p.WorkflowOverride = &agora.Workflow{Stages: stages}
	}
	task, err := owner.TaskCreate(t.Context(), p)
	check.OK(t, err)
	return ownTask{task, t, owner}
}

func (o ownTask) status() agora.TaskStatus {
	return check.Must(o.owner.TaskStatus(o.t.Context(), agora.IDParams{ID: o.ID}))
}

// is checks the state, stage and visit.
func (o ownTask) is(want string) {
	o.t.Helper()
	now := o.status().Task
	if got := fmt.Sprint(now.State, " ", now.CurrentStage, " ", now.Visit); got != want {
		o.t.Fatalf("the task is %q, want %q", got, want)
	}
}

func (o ownTask) deciders(asSeenBy agora.Service) *agora.Deciders {
	return check.Must(asSeenBy.TaskGet(o.t.Context(), agora.IDParams{ID: o.ID})).Deciders
}

func (o ownTask) advance(next string) error {
	return check.Err(o.owner.TaskAdvance(o.t.Context(), agora.TaskAdvanceParams{TaskVisit: o.at(0), NextStageID: next}))
}

func (o ownTask) at(visit int) agora.TaskVisit { return agora.TaskVisit{ID: o.ID, Visit: visit} }

func (o ownTask) approve(who agora.Service, visit int) error {
	return check.Err(who.TaskApprove(o.t.Context(), agora.TaskDecideParams{TaskVisit: o.at(visit), ApproverID: "user:other", Comment: "fine"}))
}

func (o ownTask) vote(who agora.Service, vote agora.Vote) error {
	return check.Err(who.TaskConfirm(o.t.Context(), agora.TaskConfirmParams{TaskVisit: o.at(0), Vote: vote, VoterID: "user:other"}))
}

func (o ownTask) because(reason string) agora.TaskChangeParams {
	return agora.TaskChangeParams{ID: o.ID, Reason: reason}
}

func sameText(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Fatalf("got %v, want %s", got, want)
	}
}

func TestGates(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		ctx, owner := t.Context(), s.Client("owner")
		admin, member := s.Human(agora.RoleAdmin), s.Human(agora.RoleMember)

		t.Run("OnlyAPersonDecidesAndOnlyForOneVisit", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{Type: "coding"})
			for _, token := range []agora.Service{owner, s.Admin()} {
				check.Fails(t, task.approve(token, 0), agora.ErrForbidden, "signed in")
				check.Fails(t, task.vote(token, agora.VoteApprove), agora.ErrForbidden, "signed in")
				check.Fails(t, check.Err(token.TaskReject(ctx, agora.TaskDecideParams{TaskVisit: task.at(0)})), agora.ErrForbidden)
			}
			check.Fails(t, task.advance("develop"), agora.ErrForbidden, "/dashboard/tasks/"+task.ID)
			check.Fails(t, task.approve(member, 1), agora.ErrForbidden, "only an admin")
			check.Fails(t, task.vote(admin, agora.VoteApprove), agora.ErrConflict, "takes no votes")
			sameText(t, check.Must(member.TaskList(ctx, agora.TaskListParams{AwaitsHuman: true}))[0].ID, task.ID)
			sameText(t, task.deciders(member), "&{true [] false}")
			check.OK(t, task.approve(admin, 1))
			sameText(t, task.deciders(admin), "<nil>")
			sameText(t, len(check.Must(member.TaskList(ctx, agora.TaskListParams{AwaitsHuman: true}))), "0")
			check.Fails(t, task.approve(admin, 0), agora.ErrConflict, "nothing to decide")
			check.OK(t, task.advance(""))
			check.Fails(t, task.approve(admin, 1), agora.ErrConflict, "visit 3")

			check.Must(admin.TaskReject(ctx, agora.TaskDecideParams{TaskVisit: task.at(3), Reason: "no tests"}))
			task.is("active develop 4")
			check.OK(t, task.advance("discuss"))
			check.Fails(t, task.advance(""), agora.ErrForbidden) // the first approval is spent

			var decided []string
			for _, e := range check.Must(owner.TaskLog(ctx, agora.TaskLogParams{})).Entries {
				decided = append(decided, fmt.Sprint(e.Actor, " ", e.Event, " ", e.StageID, ": ", e.Detail))
			}
			sameText(t, strings.Join(decided, ", "), "user:admin rejected review: no tests, user:admin approved discuss: fine")
			sameText(t, len(check.Must(s.Client("other").TaskLog(ctx, agora.TaskLogParams{})).Entries), "0")
			audit := check.Must(s.Admin().AuditList(ctx, agora.Page{})).Entries
			check.Contains(t, fmt.Sprint(audit[1].Actor, audit[1].Action, audit[1].Subject, string(audit[1].Details)), "user:admintask.reject"+task.ID, "no tests")
		})

		t.Run("NextStageSkipsNoPerson", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{Type: "own"},
				agora.Stage{ID: "a"}, agora.Stage{ID: "b"}, agora.Stage{ID: "c", Gate: agora.Gate{Type: agora.GateApproval}}, agora.Stage{ID: "d"})
			check.Fails(t, task.advance("d"), agora.ErrForbidden, "skip stage c")
			check.Fails(t, task.advance("e"), agora.ErrInvalid, "next_stage_id")
			check.OK(t, task.advance("c"))
			check.OK(t, task.approve(member, 2))
			check.OK(t, task.advance(""))
			task.is("done d 3")
			check.Fails(t, task.advance("a"), agora.ErrConflict, "final")
		})

		t.Run("ANamedApproverOrAnAdmin", func(t *testing.T) {
			for person, want := range map[string]error{"user:member": nil, "user:lead": agora.ErrForbidden} {
				team := &agora.Team{Members: []agora.TeamMember{{Role: "reviewer", AgentID: person}}}
				task := newOwnTask(t, owner, agora.TaskCreateParams{TeamOverride: team}, agora.Stage{ID: "a", Gate: agora.Gate{Type: agora.GateApproval}})
				sameText(t, task.deciders(member), fmt.Sprintf("&{false [%s] %t}", person, want == nil))
				sameText(t, []bool{task.deciders(admin).Caller, task.deciders(s.Admin()).Caller}, "[true false]")
				if err := task.approve(member, 0); want != nil {
					check.Fails(t, err, want, person)
					check.OK(t, task.approve(admin, 0))
				}
				task.is("done a 1")
			}
		})

		t.Run("AQuorumCountsPeople", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{}, agora.Stage{ID: "a", Gate: agora.Gate{Type: agora.GateQuorum, Required: 2}})
			check.OK(t, task.vote(member, agora.VoteApprove))
			check.OK(t, task.approve(member, 0))
			check.OK(t, task.vote(admin, agora.VoteReject))
			task.is("active a 1")
			check.OK(t, task.vote(member, agora.VoteReject))
			task.is("active a 2")
			check.OK(t, task.approve(admin, 2))
			task.is("active a 2")
			check.OK(t, task.vote(member, agora.VoteApprove))
			task.is("done a 2")
		})

		t.Run("APauseStopsTheClock", func(t *testing.T) {
			task := newOwnTask(t, owner, agora.TaskCreateParams{}, agora.Stage{ID: "a", Gate: agora.Gate{Type: agora.GateAutoTimeout, TimeoutSec: 3600}}, agora.Stage{ID: "b"})
			check.Fails(t, task.advance(""), agora.ErrConflict, "ends by itself")
			check.Must(owner.TaskPause(ctx, task.because("")))
			s.Advance(2 * time.Hour)
			check.Must(owner.TaskResume(ctx, task.because("")))
			s.Advance(time.Minute)
			task.is("active a 1")
			s.Advance(time.Hour)
			task.is("active b 2")
		})
	})
}

func TestTwoServersLeaveAVisitOnce(t *testing.T) {
	s := testkit.StartStore(t, testkit.OnPostgres(t))
	servers := []agora.Service{s.Admin(), s.Replica().Admin()}
	task := newOwnTask(t, servers[0], agora.TaskCreateParams{}, agora.Stage{ID: "a"}, agora.Stage{ID: "b"})
	for visit := 1; visit <= 10; visit++ {
		var racers sync.WaitGroup
		for _, server := range servers {
			racers.Go(func() {
				_, _ = server.TaskAdvance(t.Context(), agora.TaskAdvanceParams{TaskVisit: task.at(visit), NextStageID: "a"})
			})
		}
		racers.Wait()
	}
	task.is("active a 11")
	sameText(t, len(task.status().FlowLog), "12")
}
