package action_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/repo"
)

const governedProject = `{
	"project": {"id": "calc"},
	"authority": {"coordinator_write": "protected", "protected_paths": ["core/"]},
	"verification_context": {"test_entry": "go test ./...", "capabilities": ["go"]},
	"tests": {"command": ["go", "test", "-json", "-run", "{test}", "./..."], "format": "go-json"}
}`

// mainAgent is a session in a governed repository, whose node the test drives by hand.
type mainAgent struct {
	fixture
	tree repo.Tree
}

func newMainAgent(f fixture) *mainAgent {
	a := &mainAgent{fixture: f}
	a.tree, _ = repo.New(f.t, project.File, governedProject)
	a.env.Seat = action.Seat{SessionID: "main"}
	a.moveTo(a.tree.Dir)
	a.worker.Beat.Agents[0].Features = []agora.Feature{agora.FeatureGoverned, agora.FeatureToolLimits, agora.FeatureTimeLimit}
	a.worker.Heartbeat()
	return a
}

func eachMainAgent(t *testing.T, test func(*testing.T, *mainAgent)) {
	each(t, func(t *testing.T, f fixture) { test(t, newMainAgent(f)) })
}

func (a *mainAgent) moveTo(dir string) {
	a.env.Seat.Locate = func(context.Context, string) (agora.Checkout, error) {
		return agora.Checkout{NodeID: "box", Root: dir}, nil
	}
}

func (a *mainAgent) try(name string, given args) (action.Reply, error) {
	var decoded args
	check.OK(a.t, agora.DecodeJSON(agora.ObjectOf(given), &decoded))
	for _, tool := range action.GacTools() {
		if tool.Name == name {
			return tool.Call(a.t.Context(), a.env, decoded)
		}
	}
	panic(name)
}

func (a *mainAgent) call(name string, given args, wants ...string) action.Reply {
	a.t.Helper()
	reply, err := a.try(name, given)
	if err != nil {
		a.t.Fatalf("%s %v: %v", name, given, err)
	}
	check.Contains(a.t, reply.Text, wants...)
	return reply
}

func (a *mainAgent) refuses(name string, given args, code agora.Code, wants ...string) {
	a.t.Helper()
	refused(a.t, check.Err(a.try(name, given)), code, wants...)
}

func (a *mainAgent) decide(id string, verdict agora.Verdict, comment string) {
	check.Must(a.store.Human(agora.RoleAdmin).ConsentDecide(context.Background(), agora.ConsentDecideParams{ID: id, Verdict: verdict, Comment: comment}))
}

// decideDuringWait has the user decide once the next wait has begun.
func (a *mainAgent) decideDuringWait(id string, verdict agora.Verdict, comment string) {
	a.env.Progress = func(string) { a.decide(id, verdict, comment) }
}

var (
	highRisk = args{"action": "assess", "assessment": args{
		"change_kind": "behavior", "behavior_summary": "s", "target_paths": []string{"a.go", "a_test.go"},
		"core_impacts": []args{{"kind": "public_contract", "basis": "b"}},
	}}
	upgrade = args{"action": "request_upgrade"}
)

func TestGacSchemasSuitDSH(t *testing.T) {
	var walk func(at string, schema gjson.Result)
	walk = func(at string, schema gjson.Result) {
		kind := schema.Get("type")
		if kind.Type != gjson.String || schema.Get("$ref").Exists() || (kind.Str == "object" && !schema.Get("additionalProperties").IsBool()) {
			t.Errorf("%s needs one type, no reference, and for an object additionalProperties: %s", at, schema.Raw)
		}
		for name, property := range schema.Get("properties").Map() {
			walk(at+"."+name, property)
		}
		if kind.Str == "array" {
			walk(at+"[]", schema.Get("items"))
		}
	}
	explicit := action.ExplicitGacTools("Which project.")
	for i, tool := range action.GacTools() {
		walk(tool.Name, gjson.ParseBytes(tool.InputSchema()))
		if gjson.GetBytes(tool.InputSchema(), "properties.project").Exists() || strings.Contains(tool.Description, "unguarded") {
			t.Errorf("%s of a session speaks as if it had none", tool.Name)
		}
		walk(tool.Name, gjson.ParseBytes(explicit[i].InputSchema()))
	}
	check.Contains(t, explicit[0].Description+string(explicit[0].InputSchema()), "unguarded", "Which project.")
}

func TestGacSaysWhatToDoInstead(t *testing.T) {
	eachMainAgent(t, func(_ *testing.T, a *mainAgent) {
		for _, c := range []struct {
			tool string
			args args
			want string
		}{
			{"gac_project", args{"mode": "high_risk_task"}, `then "assess"`},
			{"gac_project", args{"action": "request_upgrade", "approved": true}, "approved is not a parameter"},
			{"gac_project", args{"action": "assess", "assessment": args{"core_impact": []args{}}}, "core_impact is not a parameter of assessment"},
			{"gac_project", args{"action": "approve"}, "one of: inspect, begin"},
			{"gac_task", args{"action": "grill"}, "action grill is not offered: settle the requirement"},
			{"gac_task", args{"action": "advance", "report": args{"status": "completed"}}, "only a step's own agent"},
			{"gac_task", args{"action": "review", "review_action": "report"}, "only the task's reviewer"},
			{"gac_task", args{"action": "plan", "verification_plan": args{}}, "new_plan"},
			{"gac_task", args{"action": "complete", "evidence": args{"all_criteria_covered": true}}, "tests that Agora ran"},
			{"gac_task", args{"action": "create", "plan": args{"nodes": []args{{"scope": "a"}}}}, "scope is not a parameter of nodes"},
			{"gac_task", args{"action": "design", "design_action": "approve", "reason": "r"}, "design_id is required"},
			{"gac_task", args{"wait_seconds": 601}, "from 0 to 600"},
			{"gac_task", args{}, "task_id is required"},
			{"gac_scope", args{"scope": []string{"core/"}}, "claimed for you"},
			{"gac_scope", args{"override": true, "reason": "r"}, "path is required"},
			{"gac_scope", args{"override": true, "reason": "r", "path": "../x"}, "outside the project"},
			{"gac_evidence", args{"tool": "bash"}, "case_id"},
		} {
			a.refuses(c.tool, c.args, agora.ErrInvalid, c.want)
		}
		a.refuses("gac_expert", args{"action": "start", "question": "q"}, agora.ErrConflict, "GAC_EXPERT_PARENT_INVALID")
		a.env.Seat.SessionID = ""
		a.refuses("gac_project", highRisk, agora.ErrInvalid, "operation_id is required")
		a.env.Seat.Child = true
		for _, tool := range []string{"gac_project", "gac_task", "gac_scope", "gac_evidence"} {
			a.refuses(tool, args{}, agora.ErrForbidden, "GAC_OPERATION_ROOT_REQUIRED")
		}
	})
}

func TestGacSaysWhatAProjectLacks(t *testing.T) {
	eachMainAgent(t, func(t *testing.T, a *mainAgent) {
		dir := t.TempDir()
		a.moveTo(dir)
		a.call("gac_project", args{}, "not governed", "agora govern init")
		a.refuses("gac_project", highRisk, agora.ErrNotFound, "agora govern init")

		file := filepath.Join(dir, project.File)
		check.OK(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(`{"project": {"id": "bare"}}`), 0o600)))
		lacks := []string{"GAC_GIT_REQUIRED", "no test command"}
		a.call("gac_project", args{}, lacks...)
		a.call("gac_project", highRisk, lacks...)
		a.refuses("gac_project", upgrade, agora.ErrConflict, lacks...)
		if asked := check.Must(a.env.Store.ConsentList(t.Context(), agora.ConsentListParams{})).Consents; len(asked) != 0 {
			t.Errorf("the user was asked: %v", asked)
		}

		check.OK(t, os.WriteFile(file, []byte(`{"project": {}}`), 0o600))
		a.call("gac_scope", args{}, "project.id", "Write nothing")
		a.refuses("gac_project", args{"action": "begin"}, agora.ErrInvalid, "project.id")
		a.call("gac_project", args{"action": "end"}, "ended")
	})
}

func TestGacTakesConsentOnlyFromTheStore(t *testing.T) {
	eachMainAgent(t, func(_ *testing.T, a *mainAgent) {
		a.call("gac_project", highRisk, "upgrade_pending", `"request_upgrade"`)
		a.env.Seat.Ask = func(context.Context, agora.Consent) error { return nil }
		a.call("gac_project", upgrade, "upgrade_pending")
		a.env.Seat.Ask = func(context.Context, agora.Consent) error { return errors.New("no dialog") }
		reply := a.call("gac_project", upgrade, "no dialog", "/dashboard/")

		a.env.Seat.Ask = nil
		a.decideDuringWait(reply.Data.(agora.Operation).Consent.ID, agora.Deny, "too much")
		for range 2 {
			a.call("gac_project", args{"action": "request_upgrade", "wait_seconds": 600}, "upgrade_rejected", "too much")
		}
	})
}

func TestGacExemptionsAreNotPutToTheDialog(t *testing.T) {
	eachMainAgent(t, func(t *testing.T, a *mainAgent) {
		a.env.Seat.Ask = func(context.Context, agora.Consent) error { t.Error("the dialog was opened"); return nil }
		for verdict, want := range map[agora.Verdict]string{agora.Deny: "not granted", agora.Allow: "write that file once"} {
			override := args{"override": true, "path": a.tree.Path("core/" + string(verdict)), "reason": "a typo"}
			asked := a.call("gac_scope", override, "Path:       core/", "/dashboard/").Data.(agora.Consent)
			a.decideDuringWait(asked.ID, verdict, "")
			override["wait_seconds"] = 600
			for range 2 {
				a.call("gac_scope", override, asked.ID, want)
			}
		}
		a.call("gac_project", args{"action": "assess", "assessment": args{"change_kind": "document", "behavior_summary": "s", "target_paths": []string{"docs/"}}})
		a.call("gac_scope", args{}, "Paths:      docs/", "Protected:  core/", "Paths in use:")
	})
}

func (a *mainAgent) finish(d agora.Dispatch, step agora.StepResult) {
	outcome := testkit.Answer("done")
	outcome.Result = agora.ObjectOf(args{"step": step})
	a.worker.Finish(d, outcome)
}

func (a *mainAgent) report(d agora.Dispatch, report args) {
	report["status"], report["summary"] = "completed", "s"
	a.finish(d, agora.StepResult{Report: agora.ObjectOf(report)})
}
