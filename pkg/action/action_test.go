package action_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

type args = map[string]any

// spy is a real store that records calls, and lets a test step into them.
type spy struct {
	agora.Service
	calls   []string
	onHold  func() // runs before each held read
	created func(agora.Dispatch) error
}

func (s *spy) DispatchCreate(ctx context.Context, p agora.DispatchCreateParams) (agora.Dispatch, error) {
	s.calls = append(s.calls, fmt.Sprintf("create held=%t", p.WaitMS > 0))
	d, err := s.Service.DispatchCreate(ctx, p)
	if err == nil && s.created != nil {
		err = s.created(d)
	}
	return d, err
}

func (s *spy) DispatchGet(ctx context.Context, p agora.DispatchGetParams) (agora.Dispatch, error) {
	s.calls = append(s.calls, "get")
	if p.WaitMS > 0 && s.onHold != nil {
		s.onHold()
	}
	return s.Service.DispatchGet(ctx, p)
}

func (s *spy) DispatchList(ctx context.Context, p agora.DispatchListParams) (agora.DispatchList, error) {
	s.calls = append(s.calls, "list")
	return s.Service.DispatchList(ctx, p)
}

func (s *spy) NodeList(ctx context.Context, p agora.Page) (agora.NodeList, error) {
	p.Limit = 1
	return s.Service.NodeList(ctx, p)
}

func (s *spy) TargetList(ctx context.Context, p agora.Page) (agora.TargetList, error) {
	p.Limit = 1
	return s.Service.TargetList(ctx, p)
}

// each runs test on both transports, with one agent and a client's view of the store.
func each(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Parallel()
	testkit.EachTransport(t, func(t *testing.T, s *testkit.Store) {
		client := &spy{Service: s.Client("me")}
		test(t, fixture{t, s, s.Worker("box", "coder"), client, action.Env{Store: client, Surface: action.Tool}})
	})
}

type fixture struct {
	t      *testing.T
	store  *testkit.Store
	worker *testkit.Worker
	spy    *spy
	env    action.Env
}

func run[In, Out any](f fixture, a *action.Action[In, Out], in In) action.Result[Out] {
	f.t.Helper()
	res, err := a.Run(f.t.Context(), f.env, in)
	if err != nil {
		f.t.Fatal(err)
	}
	return res
}

func (f fixture) dispatch(prompt string) action.DispatchRef {
	f.t.Helper()
	return action.DispatchRef{DispatchID: run(f, action.Dispatch, action.DispatchInput{Prompt: prompt}).Data.ID}
}

func (f fixture) stored() []agora.Dispatch {
	f.t.Helper()
	return run(f, action.Dispatches, action.DispatchesInput{}).Data.Dispatches
}

func refused(t *testing.T, err error, code agora.Code, wants ...string) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("error = %v, want %s", err, code)
	}
	check.Contains(t, agora.Public(err).Message, wants...)
}

func TestCallRefusesBadInputByName(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		send := func(key string, value any) args { return args{"action": "dispatch", "prompt": "p", key: value} }
		for _, c := range []struct {
			args args
			want string
		}{
			{nil, "action must be one of: health, nodes"},
			{args{"action": []any{"health"}}, "action must be one of"},
			{args{"colour": nil}, "colour is not a parameter of agora_task, which has: action, offset, prompt"},
			{args{"action": "health", "colour": nil}, `colour is not a parameter of action "health", which has: none`},
			{args{"action": "wait", "dispatch_id": " "}, `dispatch_id is required for action "wait"`},
			{args{"action": "dispatches", "status": "done"}, "status must be one of"},
			{args{"action": "dispatches", "limit": 201.0}, "limit must be from 1 to 200"},
			{send("prompt", nil), `prompt is required for action "dispatch"`},
			{send("prompt", 7.0), "prompt must be a string"},
			{send("prompt", strings.Repeat("x", agora.MaxPromptChars+1)), "prompt is longer than"},
			{send("wait_seconds", 601.0), "wait_seconds must be from 0 to 600"},
			{send("wait_seconds", -1.0), "wait_seconds must be from 0 to 600"},
			{send("wait_seconds", 1.5), "wait_seconds must be a whole number"},
			{send("max_attempts", 11.0), "max_attempts must be from 1 to 10"},
			{send("presentation_mode", "loud"), "presentation_mode must be one of"},
		} {
			_, err := action.Call(t.Context(), f.env, c.args)
			refused(t, err, agora.ErrInvalid, c.want)
		}
		if left := f.stored(); len(left) != 0 {
			t.Errorf("bad input stored %d dispatches", len(left))
		}
	})
}

func TestCallTidiesArguments(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		reply, err := action.Call(t.Context(), f.env, args{
			"action": " dispatch ", "prompt": "\n fix  this:\n\tcode \x1b[0m\n", "runtime_target_ref": " coder ",
			"context_id": "talk", "max_attempts": 1.0, "idempotency_key": "k", "agent_preset": "fast", "presentation_mode": "silent",
			"session_id": "  ", "task_id": nil, "wait_seconds": "",
			"dispatch_id": "n/a", "status": "nonsense", "limit": "many", // other actions' parameters
		})
		if err != nil || !reply.OK || reply.Action != "dispatch" {
			t.Fatalf("Call = %+v, %v", reply, err)
		}
		want := agora.Request{
			RuntimeTargetRef: "dsh:box:coder", Prompt: "fix  this:\n\tcode \x1b[0m",
			ContextID: "talk", MaxAttempts: 1, IdempotencyKey: "k", AgentPreset: "fast",
		}
		check.Equal(t, "the node's request", f.worker.Claim().Request, want)
	})
}

func TestInventoryFollowsEveryPage(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.store.Worker("far-away", "a", "b")
		if nodes := run(f, action.Nodes, action.ReadOn{}); len(nodes.Data) != 2 {
			t.Errorf("nodes:\n%s", nodes.Text)
		}
		agents := run(f, action.Agents, action.ReadOn{})
		lines := strings.Split(agents.Text, "\n")
		if len(agents.Data) != 3 || len(lines) != 4 {
			t.Fatalf("agents:\n%s", agents.Text)
		}
		for _, line := range lines[1:] {
			if strings.Index(line, "online") != strings.Index(lines[0], "PRESENCE") {
				t.Errorf("not aligned:\n%s", agents.Text)
			}
		}
		_, err := action.Dispatch.Run(t.Context(), f.env, action.DispatchInput{Prompt: "to whom?"})
		check.Contains(t, fmt.Sprint(err), "dsh:box:coder", "dsh:far-away:b")
	})
}

func TestAModelGetsLongListsAndMetadataInBounds(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.env.Surface = action.Tool
		var agents []string
		for i := range 60 {
			agents = append(agents, fmt.Sprint("a", i))
		}
		f.store.Worker("many", agents...)
		first, rest := run(f, action.Agents, action.ReadOn{}), run(f, action.Agents, action.ReadOn{Offset: 50})
		if len(first.Data) != 50 || len(rest.Data) != 11 || rest.Next != "" {
			t.Errorf("got %d agents, then %d", len(first.Data), len(rest.Data))
		}
		check.Contains(t, first.Next, "offset 50")

		request := agora.Request{RuntimeTargetRef: "coder", Prompt: "hi", Metadata: agora.ObjectOf(map[string]string{"k": strings.Repeat("x", 100_000)})}
		d, err := f.store.Admin().DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: request})
		check.OK(t, err)
		f.env.Store = f.store.Admin()
		if got := run(f, action.DispatchStatus, action.DispatchStatusInput{DispatchRef: action.DispatchRef{DispatchID: d.ID}}); got.Data.Metadata != nil {
			t.Errorf("the metadata has %d bytes", len(got.Data.Metadata))
		}
	})
}

func TestEmptyListsSayWhatToDo(t *testing.T) {
	t.Parallel()
	f := fixture{t: t, env: action.Env{Store: testkit.StartStore(t).Admin()}}
	check.Contains(t, run(f, action.Nodes, action.ReadOn{}).Text, "agora start")
	check.Contains(t, run(f, action.Agents, action.ReadOn{}).Text, "agora start")
	check.Contains(t, run(f, action.Dispatches, action.DispatchesInput{}).Text, "agora run")
	f.env.Surface = action.Tool
	check.Contains(t, run(f, action.Dispatches, action.DispatchesInput{}).Text, `action "dispatch"`)
}

func TestDispatchesArePagedAndBrief(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		oldest := f.dispatch(loud + "\n" + strings.Repeat("x", 5000))
		f.dispatch("second")
		f.dispatch("third")
		first := run(f, action.Dispatches, action.DispatchesInput{Limit: 2})
		check.Contains(t, first.Text, "third", "second", fmt.Sprintf("cursor %q", first.Data.NextCursor))
		last := run(f, action.Dispatches, action.DispatchesInput{Limit: 2, Cursor: string(first.Data.NextCursor)})
		check.Contains(t, last.Text, oldest.DispatchID, "loud xxx")
		if !safe(last.Text) || strings.Count(last.Text, "\n") != 1 || len(last.Data.Dispatches[0].Prompt) > agora.BriefPromptBytes {
			t.Errorf("last page = %q", last.Text)
		}
		check.Contains(t, run(f, action.Dispatches, action.DispatchesInput{Status: agora.Failed}).Text, "No dispatches match")
	})
}

func TestResolveID(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		// Of 17 ids, two start with the same digit.
		byDigit := map[string]string{}
		var a, b string
		for a == "" {
			b = f.dispatch("p").DispatchID
			digit := action.ShortID(b)[:1]
			a, byDigit[digit] = byDigit[digit], b
		}
		bare := strings.TrimPrefix(a, agora.DispatchIDPrefix)
		for given, calls := range map[string]int{a: 0, bare: 0, action.ShortID(a): 1, a[:len(a)-1]: 1} {
			f.spy.calls = nil
			if id, err := action.ResolveID(t.Context(), f.spy, given); id != a || len(f.spy.calls) != calls {
				t.Errorf("ResolveID(%q) = %q, %v after calls %v; want %q after %d", given, id, err, f.spy.calls, a, calls)
			}
		}
		_, err := action.Cancel.Run(t.Context(), f.env, action.CancelInput{DispatchRef: action.DispatchRef{DispatchID: bare[:1]}})
		refused(t, err, agora.ErrInvalid, a, b)
		_, err = action.ResolveID(t.Context(), f.spy, agora.DispatchIDPrefix)
		refused(t, err, agora.ErrInvalid)
		_, err = action.ResolveID(t.Context(), f.store.Client("other"), action.ShortID(a))
		refused(t, err, agora.ErrNotFound, action.ShortID(a))
	})
}

func TestCancel(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		done := f.dispatch("quick")
		f.worker.Complete(f.worker.Claim(), "finished")
		check.Contains(t, run(f, action.Cancel, action.CancelInput{DispatchRef: done}).Text, "is completed", "nothing was cancelled")
		res := run(f, action.Cancel, action.CancelInput{DispatchRef: f.dispatch("slow"), Reason: "changed my mind"})
		check.Contains(t, res.Text, "cancelled", "changed my mind")
	})
}

func TestWorkThatIsDoneTakesOneHeldCall(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		in := action.DispatchInput{Prompt: "p", IdempotencyKey: "k"}
		run(f, action.Dispatch, in)
		f.worker.Complete(f.worker.Claim(), "42")
		in.WaitSeconds = 30
		check.Contains(t, run(f, action.Dispatch, in).Text, "Answer:\n42")
		if want := []string{"create held=false", "create held=true"}; !slices.Equal(f.spy.calls, want) {
			t.Errorf("store calls = %v, want %v", f.spy.calls, want)
		}
	})
}

func TestLostReplyToACreateRunsTheWorkOnce(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		lose := func(agora.Dispatch) error { return agora.Errorf(agora.ErrUnavailable, "connection reset") }
		f.spy.created = func(d agora.Dispatch) error { f.spy.created = nil; return lose(d) }
		ref := f.dispatch("lost once")
		if all := f.stored(); len(all) != 1 || all[0].ID != ref.DispatchID {
			t.Fatalf("stored %+v, want only %s", all, ref.DispatchID)
		}

		f.spy.created = lose
		_, err := action.Dispatch.Run(t.Context(), f.env, action.DispatchInput{Prompt: "always lost"})
		all := f.stored()
		if len(all) != 2 {
			t.Fatalf("stored %d dispatches, want 2", len(all))
		}
		refused(t, err, agora.ErrUnavailable, "connection reset", fmt.Sprintf("idempotency_key %q", all[0].IdempotencyKey))
	})
}

func TestWaitOutlastsAnOutage(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ref := f.dispatch("p")
		claim := f.worker.Claim()
		f.spy.onHold = func() {
			f.store.Stop()
			f.spy.onHold = func() {
				f.spy.onHold = nil
				f.store.Start()
				f.worker.Complete(claim, "survived")
			}
		}
		check.Contains(t, run(f, action.Wait, action.WaitInput{DispatchRef: ref}).Text, "Answer:\nsurvived")
	})
}

func TestOutageNeverLosesTheID(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.env.MaxWait = 200 * time.Millisecond
		f.spy.created = func(agora.Dispatch) error { f.store.Stop(); return nil }
		f.env.Progress = func(string) {}
		res := run(f, action.Dispatch, action.DispatchInput{Prompt: "p", WaitTime: action.WaitTime{WaitSeconds: 600}})
		id := res.Data.ID
		check.Contains(t, res.Next, `action "wait"`, `"`+agora.DispatchIDPrefix, id)

		_, err := action.Wait.Run(t.Context(), f.env, action.WaitInput{DispatchRef: action.DispatchRef{DispatchID: id}})
		refused(t, err, agora.ErrUnavailable, id)
	})
}

func TestInterruptedWaitSaysThatItsStateIsOld(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ref := f.dispatch("p")
		ctx, cancel := context.WithCancel(t.Context())
		f.spy.onHold = func() { f.store.Stop(); cancel() }
		res, err := action.Wait.Run(ctx, f.env, action.WaitInput{DispatchRef: ref})
		if err != nil || res.Data.Status != agora.Pending {
			t.Fatalf("Wait = %+v, %v", res, err)
		}
		check.Contains(t, res.Text, "last known state", ref.DispatchID)
	})
}
