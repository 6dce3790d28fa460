//go:build unix

package gac

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestOnRealDSH(t *testing.T) {
	s := newSite(t)
	for _, part := range []struct {
		name string
		run  func(*testing.T, *site)
	}{
		{"OptingIn", testOptingIn},
		{"DirectEdit", testDirectEdit},
		{"Consent", testConsent},
		{"HighRiskFlow", testHighRiskFlow},
		{"RevisionRepairAndKill", testRevisionRepairAndKill},
		{"SecondProfileWithNoDialog", testHeadless},
		{"ToldAfterRestart", testToldAfterRestart},
	} {
		if !t.Run(part.name, func(t *testing.T) { part.run(t, s) }) {
			return // a task that was left open would hold up the rest
		}
	}
}

func testOptingIn(t *testing.T, s *site) {
	a := s.open(t, s.Dir)
	a.do(write("free.txt", "untouched"))
	if r := s.Model.LastRequest(t, "free.txt"); r.Saw(guidance) || slices.Contains(r.Tools, action.GacProject) {
		t.Errorf("a project that has not opted in gets the tools %q, or the prompt section", r.Tools)
	}
	if r := s.sendOverA2A(t, "Work from elsewhere."); slices.Contains(r.Tools, action.GacProject) {
		t.Errorf("another plugin's session there gets the tools %q", r.Tools)
	}
	check.Contains(t, a.slash("/gac"), "not governed", "/gac init")

	check.OK(t, os.WriteFile(filepath.Join(s.Dir, "go.mod"), []byte("module shop\n"), 0o600))
	check.Contains(t, a.slash("/gac init"), "go test")
	check.Contains(t, a.do(projectCall("inspect")), "go test")
	if r := s.Model.LastRequest(t, "free.txt"); !r.Saw(guidance) {
		t.Error("a governed project gets no prompt section")
	}
	check.Contains(t, a.slash("/gac dashboard"), s.running(t).URL+"/dashboard/")
}

// sendOverA2A returns what the model was asked for a prompt to the a2a-server flavor.
func (s *site) sendOverA2A(t *testing.T, prompt string) dsh.Request {
	t.Helper()
	body := agora.ObjectOf(object{"message": object{"messageId": "m1", "role": "ROLE_USER", "parts": []object{{"text": prompt}}}})
	url := s.web.Stderr.Await(`Serving A2A at (\S+/)\. `)[1] + "a2a/message:send"
	request := check.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer caller"}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	check.OK(t, err)
	defer response.Body.Close()
	check.Contains(t, string(check.Must(io.ReadAll(response.Body))), "TASK_STATE_COMPLETED")
	return s.Model.LastRequest(t, prompt)
}

func testDirectEdit(t *testing.T, s *site) {
	a, other, working := s.open(t, s.Dir), s.open(t, s.Dir), s.Model.NewGate()
	turn := a.Send(t, order(assess(nil, "direct.txt"), write("direct.txt", "mine"), dsh.Reply{Hold: working.Name, Rest: []string{"Done."}}))
	working.AwaitReached(t)
	if busy := other.try(assess(nil, "direct.txt"))[0]; !busy.IsError {
		t.Errorf("two direct edits got one path: %s", busy.Text)
	}
	working.Release()
	a.finish(turn)
	check.Eventually(t, "the turn's end frees the lease", func() bool {
		return len(check.Must(s.admin.LeaseList(t.Context(), agora.LeaseListParams{})).Leases) == 0
	})
	other.do(assess(nil, "direct.txt"), projectCall("end"))
}

func testConsent(t *testing.T, s *site) {
	a, onDisk := s.open(t, s.project.Dir), check.Must(attach.Client(attach.Options{Home: s.home}))
	status := func() agora.OperationStatus {
		return check.Must(onDisk.OperationGet(t.Context(), agora.OperationGetParams{SessionID: a.ID})).Status
	}
	var refusal string
	a.do(dsh.Call("subagent", object{"description": "Ask", "prompt": order(projectCall("request_upgrade"), dsh.Say("The child is done.")), "run_in_background": false}))
	for _, r := range s.Model.Requests() {
		if results := r.Texts("tool"); r.SessionID != a.ID && r.Saw("The child is done.") && len(results) > 0 {
			refusal = results[0]
		}
	}
	check.Contains(t, refusal, "GAC_", "main agent")
	a.do(assess(coreImpact, "src/"))

	// Nothing that the main agent can say or start stands for the user.
	create := taskCall("create", "mine", object{
		"requirement": "Anything", "acceptance_criteria": []agora.Criterion{{ID: "AC1", Text: "Anything"}},
		"plan": object{"nodes": []agora.StepSpec{{ID: "all", Objective: "Anything", WriteScope: []string{"src/"}}}},
	})
	for _, result := range a.try(dsh.Call(action.GacProject, object{"action": "request_upgrade", "approved": true}), create, write("src/mine.js", "1")) {
		if !result.IsError {
			t.Errorf("without consent: %s", result.Text)
		}
	}
	turn := a.Send(t, order(dsh.Question("Run this change as a governed task?", agreeLabel)))
	a.Dialog(t).Choose(t, agreeLabel)
	if a.finish(turn); status() != agora.OperationPending {
		t.Fatalf("after the model's own question the operation is %s", status())
	}

	// Nor does the token that its shell could read.
	turn = a.Send(t, order(projectCall("request_upgrade")))
	dialog := a.Dialog(t)
	check.Fails(t, check.Err(onDisk.ConsentDecide(t.Context(), agora.ConsentDecideParams{ID: dialog.Question.Get("id").Str, Verdict: agora.Allow})), agora.ErrForbidden)
	check.Fails(t, check.Err(onDisk.CredentialIssue(t.Context(), agora.CredentialIssueParams{NodeID: "local", Scopes: agora.NodeScopes()})), agora.ErrForbidden)

	dialog.Type(t, agreeLabel)
	if a.Await(t, turn); status() != agora.OperationRejected {
		t.Fatalf("after free text the operation is %s", status())
	}

	turn = a.Send(t, order(assess(coreImpact, "src/other.js"), projectCall("request_upgrade")))
	dialog = a.Dialog(t)
	check.Must(s.admin.ConsentDecide(t.Context(), agora.ConsentDecideParams{ID: dialog.Question.Get("id").Str, Verdict: agora.Allow}))
	dialog.AwaitClosed(t)
	if a.finish(turn); status() != agora.OperationHighRisk {
		t.Fatalf("after the dashboard's consent the operation is %s", status())
	}
	a.do(projectCall("end"))
}

// It has Agora's other standalone flavor too.
func testHeadless(t *testing.T, s *site) {
	s.Run(s.program, "bridge", "install", "--flavor", "gac", "--profile", "headless")
	s.Run(s.program, "bridge", "install", "--flavor", "a2a-server", "--profile", "headless")
	s.WritePatch("headless", "- {id: a2a-server, config: {port: 0}}\n")
	headless := s.Command("dsh", "--profile", "headless", order(assess(coreImpact, "headless.go"), projectCall("request_upgrade")))
	headless.Dir = s.project.Dir
	proc.Start(t, headless).Exits(0)
	port := check.Must(homeOf(s.Home, "headless").Secret(portFile))
	check.Contains(t, s.Model.LastRequest(t, "headless.go").Texts("tool")[1], "http://127.0.0.1:"+port+"/dashboard/")
}
