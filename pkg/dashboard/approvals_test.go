package dashboard_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
)

// statusOfPost sends a request with the page's own session, as its buttons do.
func (p tab) statusOfPost(path, body string) int {
	return browser.Eval[int](p.Page, fmt.Sprintf(`fetch(%q, {method: 'POST', body: %q, headers: {
		'Content-Type': 'application/json', 'Agora-Session-Proof': localStorage.getItem('agora.proof')}}).then((answer) => answer.status)`,
		p.home+"../api/"+path, body))
}

func TestAnApprovalReleasesTheAgent(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	w := s.Worker("laptop", "coder")
	page := s.open(agora.RoleMember, "approvals")
	page.Await(`//p[.="Nothing is waiting"]`)

	check.Must(s.Human(agora.RoleMember).DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}}))
	d := w.Claim()
	// settled waits for the ask as a node does.
	settled := func(a agora.Ask) agora.Ask {
		return check.Must(w.Service.AskOpen(t.Context(), agora.AskOpenParams{
			Fence: d.Fence(), AskID: a.ID, Inquiry: a.Inquiry, Policy: a.Policy, WaitMS: int(agora.MaxWait.Milliseconds()),
		}))
	}
	write := w.Ask(d, agora.Inquiry{Call: &agora.ToolCall{
		Tool: "write", Title: "Write " + markup,
		Input: `{"path":"notes` + "\u202e" + `txt.sh","path":"b","n":12345678901234567890,"text":"<img src=x>, {a: [ ]}\n\\n \"q\"` + "\u200b\U000e0041" + `"}`,
	}}, agora.PolicyHuman)
	push := w.Ask(d, testkit.Permission("bash", `{"command":"git push"}`), agora.PolicyHuman)
	question := w.Ask(d, testkit.Question("Which branch? "+markup, "main", "release"), "")

	page.showsAsText(`//dd`)
	page.showsAsText(`//legend`)
	check.Contains(t, page.HTML(), `{
  "path": "notes<mark title="Invisible characters">U+202E</mark>txt.sh",
  "path": "b",
  "n": 12345678901234567890,
  "text": "&lt;img src=x&gt;, {a: [ ]}\n
    \\n \"q\"<mark title="Invisible characters">U+200B U+E0041</mark>"
}`)
	const writeCard, pushCard = `//article[.//h2="write"]`, `//article[.//h2="bash"]`
	page.Type(pushCard+`//textarea`, "not yet")
	page.Type(writeCard+`//textarea`, "fine")
	page.Await(pushCard + `//button[.="Allow"][not(@disabled)]`)
	page.Shot("approvals-asks")
	page.Audit()

	// The observer runs before any tap could, once the next card has taken the place of the first.
	browser.Eval[bool](page.Page, `(list => (new MutationObserver(() => setTimeout(() => window.rested ??= list.querySelector('button').disabled))
		.observe(list, {childList: true}), true))(document.querySelector('[aria-label=Waiting]'))`)
	page.Click(writeCard + `//button[.="Allow"]`)
	if a := settled(write); a.Status != agora.AskAllowed || a.DecidedBy != "user:member" || a.Comment != "fine" {
		t.Errorf("the agent got %+v", a)
	}
	page.Until(`window.rested !== undefined`)
	if !browser.Eval[bool](page.Page, `window.rested`) {
		t.Error("a card could be decided in the moment that it moved")
	}
	page.Click(`//label[.="release"]/input`)
	page.Click(`//button[.="Answer"]`)
	if a := settled(question); len(a.Answers) != 1 || fmt.Sprint(a.Answers[0].Selected) != "[release]" {
		t.Errorf("the agent got %+v", a)
	}
	page.Click(pushCard + `//button[.="Deny"]`)
	if a := settled(push); a.Status != agora.AskDenied || a.Comment != "not yet" {
		t.Errorf("the agent got %+v", a)
	}
	page.Await(`//tr[contains(., "git push")][contains(., "not yet")][td="Denied"][td="member"]`)
	page.show("approvals/" + write.ID)
	page.Await(`//dt[.="Decided by"]/following-sibling::dd[.="member"]`)
	page.Shot("approval")
	page.Audit()
}

func TestOnlyAnAdminDecidesAReviewAndAMerge(t *testing.T) {
	t.Parallel()
	s, ctx := startSite(t), t.Context()
	editor := s.Client("editor")
	task := check.Must(editor.TaskCreate(ctx, agora.TaskCreateParams{Title: "Add the export command", Type: "coding", Description: "As CSV and JSON. " + markup}))
	const report = "ok  \tshop/export\t0.41s\n" + markup
	tests := check.Must(editor.ArtifactPut(ctx, agora.ArtifactPutParams{
		ArtifactLabel: agora.ArtifactLabel{Name: "tests.html", Kind: agora.ValidationKind, MediaType: "text/html", OwnerKind: agora.OwnerTask, OwnerRef: task.ID},
		ContentBase64: base64.StdEncoding.EncodeToString([]byte(report)),
	}))
	merge := check.Must(editor.MergePropose(ctx, agora.MergeRequest{
		TaskID: task.ID, BaseRevision: strings.Repeat("3f2a9", 8), HeadRevision: strings.Repeat("c41d7", 8), WorktreePath: "/src/shop-export", BaseBranch: "main",
		DiffSummary: "Export orders as CSV\n\nRows are streamed. " + markup, ValidationArtifactIDs: []string{tests.ID},
	}))
	w := s.Worker("laptop", "coder")
	s.queue("p")
	question := w.Ask(w.Claim(), testkit.Question("Only its sender or an admin may answer"), "")
	const gateCard, mergeCard = `//article[.//h2="Add the export command"]`, `//article[.//h2="Export orders as CSV"]`

	member := s.open(agora.RoleMember, "approvals")
	member.Await(gateCard + `[contains(., "Only an admin can decide")][not(.//form)]`)
	member.Await(mergeCard + `[contains(., "Only an admin can decide")][not(.//form)]`)
	member.show("")
	member.Await(`//body[.//p="No decision is waiting"][not(.//*[@class="count"])][.//div[@class="stack overview-needs"][not(*)]]`)
	check.Must(s.Admin().DispatchCancel(ctx, agora.DispatchCancelParams{ID: question.DispatchID}))
	member.show("tasks/" + task.ID)
	member.Await(`//main[contains(., "Only client:editor or an admin can advance")][not(.//button[.="Pause"])]`)
	member.show("nodes")
	member.Await(`//main[contains(., "Only an admin")][not(.//button[.="Add a node" or .="Issue a token"])]`)
	member.show("outbox")
	member.Await(`//main[.//h1="Outbox"][contains(., "Only an admin")]`)
	for path, body := range map[string]string{
		"merge-proposals/" + merge.ID + "/decision": `{"decision": "approve", "reason": "mine"}`,
		"tasks/" + task.ID + "/approve":             `{"visit": 1}`,
		"runtime-nodes/laptop/credentials":          `{"scopes": ["dispatch"]}`,
		"client-tokens":                             `{"client": "mine"}`,
		"client-tokens/" + check.Must(s.Admin().CredentialList(ctx, agora.CredentialListParams{})).Credentials[0].ID + "/revoke": `{}`,
	} {
		if got := member.statusOfPost(path, body); got != http.StatusForbidden {
			t.Errorf("a member's POST %s = %d", path, got)
		}
	}

	admin := s.open(agora.RoleAdmin, "")
	admin.Await(`//section[header/h2="Needs you"][.//strong="Add the export command"][.//strong="Export orders as CSV"]`)
	admin.show("approvals")
	admin.showsAsText(gateCard + `//p`)
	admin.showsAsText(mergeCard + `//p`)
	admin.Click(mergeCard + `//summary`)
	admin.showsAsText(mergeCard + `//pre`)
	admin.Await(mergeCard + `//button[.="Approve"][not(@disabled)]`)
	admin.Shot("approvals-gates")
	admin.Audit()

	browser.Eval[bool](admin.Page, `(URL.createObjectURL = (blob) => (window.saved = blob, 'blob:saved'), HTMLAnchorElement.prototype.click = () => {}, true)`)
	admin.Click(`//button[.="Download"]`)
	admin.Until(`window.saved !== undefined`)
	if got := browser.Eval[string](admin.Page, `saved.text().then((text) => saved.type + ' ' + text)`); got != "application/octet-stream "+report {
		t.Errorf("the download is %q", got)
	}

	// Each decision names the visit on the page.
	browser.Eval[bool](admin.Page, `(send => (window.fetch = (url, call) => (window.sent = call.body ?? window.sent, send(url, call)), true))(fetch)`)
	admin.Type(gateCard+`//textarea`, "good plan")
	admin.Click(gateCard + `//button[.="Approve"]`)
	admin.Await(`//tr[contains(., "good plan")][td="Approved"][td="admin"]`)
	check.Contains(t, browser.Eval[string](admin.Page, `window.sent`), `"visit":1`)
	admin.Type(mergeCard+`//textarea`, "tests pass")
	admin.Click(mergeCard + `//button[.="Approve"]`)
	admin.Await(`//code[.="agora merge execute ` + merge.ID + `"]`)
	if m := check.Must(editor.MergeGet(ctx, agora.IDParams{ID: merge.ID})); m.Status != agora.MergeApproved || m.ApprovedBy != "user:admin" || m.DecisionReason != "tests pass" {
		t.Errorf("the proposal is %+v", m)
	}
	admin.Await(`//tr[contains(., "tests pass")]`)
	admin.Shot("approvals-decided")
	admin.switchLanguage()
	admin.show("merges/" + merge.ID)
	admin.Await(`//dd[.="tests pass"]`)
	admin.Shot("merge-zh")
	admin.Audit()

	member.show("merges/" + merge.ID)
	member.Await(`//main[.//dd="tests pass"][not(.//button[.="Reject instead"])]`)
	admin.Click(`//button[.="改为驳回"]`)
	admin.Type(`//dialog//input`, "main has moved")
	admin.Click(`//dialog//button[@type="submit"]`)
	member.Await(`//article[.//dd="main has moved"][contains(., "Rejected")][not(contains(., "agora merge execute"))]`)
}

func TestOpenAsksHideNoDecisionAndBurdenNoRun(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	w := s.Worker("laptop", "coder")
	run := check.Must(s.Admin().RunCreate(t.Context(), agora.RunCreateParams{RunRequest: agora.RunRequest{
		Prompt: "p", Mode: agora.ModeSingle, Candidates: []agora.Candidate{{RuntimeTargetRef: agora.TargetRef("laptop", "coder")}},
	}}))
	member := w.Claim()
	decided := w.Ask(member, testkit.Permission("bash", `"decided"`), agora.PolicyHuman)
	check.Must(s.Human(agora.RoleAdmin).AskDecide(t.Context(), agora.AskDecideParams{ID: decided.ID, Verdict: agora.Deny}))
	w.Ask(member, testkit.Permission("of-the-run", `{}`), agora.PolicyHuman)
	for range 5 {
		s.queue("another")
		d := w.Claim()
		for i := range 5 {
			w.Ask(d, testkit.Permission("other", fmt.Sprint(i)), agora.PolicyHuman)
		}
	}

	page := s.open(agora.RoleAdmin, "runs/"+run.ID)
	page.Await(`//article[.//h2="of-the-run"]`)
	page.Gone(`//article[.//h2="other"]`)
	if n := browser.Eval[int](page.Page, `Math.max(...performance.getEntriesByType('resource')
		.filter(({name}) => /api.asks.*limit=200/.test(name)).map((read) => read.decodedBodySize))`); n <= 0 || n > 2000 {
		t.Errorf("the run's page read %d bytes for its one ask", n)
	}
	page.show("approvals")
	page.Await(`//table//a[contains(., "decided")]`)
}
