package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	agoraclient "github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/project"
)

const surveyProject = `{"project": {"id": "survey"}, "tests": {"command": ["sh", "check.sh", "{test}"], "format": "tap"}}`

// stepAgent plans one case, and as the builder adds the file that makes it pass.
const stepAgent = `read -r _ role _; cat >/dev/null
case $role in
role=verification_design) more=',"plan":{"cases":[{"id":"C1","covers":["AC1"],"type":"positive","test":"added","new_behavior":true,"expect":"it is there"}]}' ;;
role=implementation) echo new > src/added ;;
*) more=',"blocking_issues":[]' ;;
esac
echo "<gac-report>{\"status\":\"completed\",\"summary\":\"done\"$more}</gac-report>"`

const checkScript = `echo 1..1; if test -f "src/$1"; then echo "ok 1 - $1"; else echo "not ok 1 - $1"; exit 1; fi`

// governedJobs runs one standard task up to its verdict, and reads each step's time from its dispatch.
func governedJobs(ctx context.Context, s *surveySite) ([]surveyJob, error) {
	files, root := 5000*s.scale, filepath.Join(s.dir, "project")
	if err := s.writeRepository(ctx, root, files); err != nil {
		return nil, err
	}
	if err := s.serve(ctx, "--workspace=app="+root, "--agent=coder=exec:"+stepAgent); err != nil {
		return nil, err
	}
	task, err := s.verifiedTask(ctx, root)
	if err != nil {
		return nil, err
	}
	var jobs []surveyJob
	for _, step := range task.Steps {
		if step.Role == agora.RoleBuilder {
			if err := wantText(nil, strings.Join(step.ChangedPaths, " "), "src/added"); err != nil {
				return nil, err
			}
		}
		if step.DispatchID == "" {
			continue
		}
		d, err := s.admin.DispatchGet(ctx, agora.DispatchGetParams{ID: step.DispatchID})
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, surveyJob{fmt.Sprintf("Governed step `%s`", step.Role), files, "files", measured(d.CompletedAt.Sub(d.CreatedAt))})
	}
	return jobs, nil
}

// writeRepository makes a packed repository, as a clone is.
func (s *surveySite) writeRepository(ctx context.Context, root string, files int) error {
	var history bytes.Buffer
	add := func(path, content string) {
		fmt.Fprintf(&history, "M 644 inline %s\ndata %d\n%s\n", path, len(content), content)
	}
	history.WriteString("commit refs/heads/main\ncommitter member <member@example.com> 0 +0000\ndata 5\nStart\n")
	add(project.File, surveyProject)
	add(".gitignore", "out/\n*.log\n")
	add("check.sh", checkScript)
	for i := range files {
		add(fmt.Sprintf("src/area%d/模块%d/file%d.txt", i/1000, i/20, i), s.text(50+s.IntN(1000)))
	}
	if err := os.Mkdir(root, 0o700); err != nil {
		return err
	}
	for _, args := range []string{"init --quiet --initial-branch=main", "fast-import --quiet", "reset --quiet --hard"} {
		cmd := exec.CommandContext(ctx, "git", strings.Fields(args)...)
		if cmd.Dir = root; cmd.Args[1] == "fast-import" {
			cmd.Stdin = &history
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args, err, out)
		}
	}
	// Until its index is a second newer than its files, git reads them all again at each look.
	time.Sleep(time.Second)
	return exec.CommandContext(ctx, "git", "-C", root, "update-index", "--refresh", "--force-write-index").Run()
}

// verifiedTask starts a task with a person's consent, and waits until it is ready to complete.
func (s *surveySite) verifiedTask(ctx context.Context, root string) (task agora.GovernedTask, err error) {
	person, err := s.signIn(ctx)
	if err != nil {
		return task, err
	}
	allow := func(consentID string) error {
		_, err := person.ConsentDecide(ctx, agora.ConsentDecideParams{ID: consentID, Verdict: agora.Allow})
		return err
	}
	agent := agora.MainAgent{Checkout: agora.Checkout{NodeID: "local", Root: root}, SessionID: "main", ProjectFile: []byte(surveyProject)}
	scope := []string{"src/"}
	operation, err := s.admin.OperationAssess(ctx, agora.OperationAssessParams{MainAgent: agent, Assessment: agora.Assessment{
		ChangeKind: "behavior", BehaviorSummary: "Add a file", TargetPaths: scope, ComplexityReasons: []agora.Ground{{Kind: "cross_module", Basis: "many folders"}},
	}})
	if err != nil {
		return task, err
	}
	consent, err := s.admin.ConsentRequest(ctx, agora.ConsentRequestParams{MainAgent: agent})
	if err := cmp.Or(err, allow(consent.ID)); err != nil {
		return task, err
	}
	if task, err = s.admin.GovernedCreate(ctx, agora.GovernedCreateParams{
		OperationID: operation.ID,
		Requirement: agora.Requirement{Text: "Add a file.", Criteria: []agora.Criterion{{ID: "AC1", Text: "It is there"}}},
		Plan:        agora.StepGraph{Nodes: []agora.StepSpec{{ID: "code", Objective: "Add it.", WriteScope: scope}}},
	}); err != nil {
		return task, err
	}
	for err = allow(task.Consent.ID); err == nil && (task.Due == nil || task.Due.Kind == agora.DueRequirement); {
		task, err = s.admin.GovernedGet(ctx, agora.GovernedGetParams{ID: task.ID, AfterVersion: task.Version, WaitMS: longestWait})
	}
	if err == nil && task.Due.Kind != agora.DueComplete {
		err = fmt.Errorf("the task is not ready to complete: %s", task.Due.Text)
	}
	return task, err
}

// signIn adds a user, and returns their session.
func (s *surveySite) signIn(ctx context.Context) (*agoraclient.Client, error) {
	login := agora.Login{Username: "admin", Password: rand.Text()}
	if _, _, err := s.command(ctx, login.Password+"\n", "dashboard", "users", "add", login.Username); err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil) // never fails
	browser := &http.Client{Jar: jar}
	response, err := browser.Post(s.url()+route.SignIn.Path, route.JSON, bytes.NewReader(agora.ObjectOf(login)))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("sign in: %s", response.Status)
	}
	return agoraclient.New(s.url(), "", &agoraclient.Options{HTTPClient: browser})
}
