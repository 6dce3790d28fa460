//go:build linux || darwin

package command_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"go.uber.org/goleak"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/command"
	"github.com/agora/agora/pkg/runtime/proctree/treetest"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestMain(m *testing.M) {
	treetest.Main()
	goleak.VerifyTestMain(m)
}

type recorder struct {
	runtime.Unattended
	t      *testing.T
	onText func()
	text   strings.Builder
	phases []string
}

func (r *recorder) Emit(e agora.Event) {
	if e.Type == agora.EventProgress {
		r.phases = append(r.phases, e.Progress.Phase)
		return
	}
	if !utf8.ValidString(e.Text) {
		r.t.Errorf("an event holds broken characters: %q", e.Text)
	}
	r.text.WriteString(e.Text)
	if r.onText != nil {
		r.onText()
	}
}

func run(ctx context.Context, line string, job runtime.Job, sink *recorder) error {
	r, err := command.New(line)
	if err == nil {
		_, err = r.Run(ctx, job, sink)
	}
	return err
}

func prompt(text string) runtime.Job { return runtime.Job{Request: agora.Request{Prompt: text}} }

func TestAnswers(t *testing.T) {
	shellish := `$(touch x) ; "quoted" 'too' ` + "`id`\n\n"
	large := strings.Repeat("世界🙂", 100_000)
	for name, tc := range map[string]struct{ line, prompt, want string }{
		"PromptIsBareText":  {"cat", shellish, shellish},
		"PipesAndQuotes":    {`tr a-z A-Z | sed 's/ /, /'`, "a b\n", "A, B\n"},
		"LargePrompt":       {"cat", large, large},
		"UnreadLargePrompt": {"printf done", large, "done"},
		"InvalidUTF8":       {`printf 'a\377b\344\270'`, "", "a\uFFFDb\uFFFD"},
		"StderrIsNotAnswer": {"yes noise | head -n 100000 >&2; printf done", "", "done"},
		"NoOutput":          {"true", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sink := &recorder{t: t}
			check.OK(t, run(t.Context(), tc.line, prompt(tc.prompt), sink))
			if got := sink.text.String(); got != tc.want {
				t.Errorf("text = %.80q (%d bytes), want %.80q (%d bytes)", got, len(got), tc.want, len(tc.want))
			}
			phases := []string{"prompt_accepted", "response_started"}
			if tc.want == "" {
				phases = phases[:1]
			}
			if !slices.Equal(sink.phases, phases) {
				t.Errorf("phases = %v, want %v", sink.phases, phases)
			}
		})
	}
}

func TestStreamsAndKeepsASplitCharacterWhole(t *testing.T) {
	t.Parallel()
	job := runtime.Job{Dir: t.TempDir()}
	sink := &recorder{t: t, onText: func() { _ = os.WriteFile(filepath.Join(job.Dir, "seen"), nil, 0o600) }}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	err := run(ctx, `printf 'a\344\270'; until [ -e seen ]; do sleep 0.01; done; printf '\226b'`, job, sink)
	if got := sink.text.String(); err != nil || got != "a世b" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAStalledNodeLosesNoOutput(t *testing.T) {
	t.Parallel()
	job := runtime.Job{Dir: t.TempDir()}
	sink := &recorder{t: t, onText: sync.OnceFunc(func() {
		_ = os.WriteFile(filepath.Join(job.Dir, "seen"), nil, 0o600)
		time.Sleep(3 * time.Second) // as a disk can, and for longer than a pipe is waited for
	})}
	err := run(t.Context(), `printf start; until [ -e seen ]; do sleep 0.01; done; printf ' end'`, job, sink)
	if got := sink.text.String(); err != nil || got != "start end" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("AGORA_API_TOKEN", "secret")
	t.Setenv("MODEL_KEY", "kept")
	job := runtime.Job{Request: agora.Request{ContextID: "c"}, DispatchID: "dispatch-1", SessionID: "s 1", Dir: t.TempDir()}
	sink := &recorder{t: t}
	err := run(t.Context(), `printf %s "$AGORA_DISPATCH_ID|$AGORA_SESSION_ID|$AGORA_CONTEXT_KEY|$AGORA_API_TOKEN|$MODEL_KEY|$PWD"`, job, sink)
	if got, want := sink.text.String(), "dispatch-1|s 1|"+job.ContextKey()+"||kept|"+job.Dir; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestFailures(t *testing.T) {
	for name, tc := range map[string]struct {
		line, dir, want string
		reason          agora.FailureReason
	}{
		"ExitStatus":     {line: "echo broke >&2; exit 3", want: "exit status 3: broke", reason: agora.FailAgentError},
		"OnlyStdout":     {line: "echo Please log in; exit 1", want: "its output ended with: Please log in", reason: agora.FailAgentError},
		"Silent":         {line: "exit 4", want: "exit status 4 and wrote nothing to stderr", reason: agora.FailAgentError},
		"Signal":         {line: "kill -9 $$", want: "signal: killed", reason: agora.FailAgentDied},
		"SignalInAShell": {line: `sh -c 'kill -9 $$'; exit $?`, want: "exit status 137", reason: agora.FailAgentDied},
		"EndOfStderr":    {line: "yes 世界 | head -n 50000 >&2; echo last words >&2; exit 1", want: "世界\nlast words", reason: agora.FailAgentError},
		"SplitInStderr":  {line: `printf 'a\344\270' >&2; sleep 0.05; printf '\226b' >&2; exit 1`, want: "a世b", reason: agora.FailAgentError},
		"NoSuchProgram":  {line: "no-such-program-here", want: "no-such-program-here", reason: agora.FailAgentStart},
		"FolderVanished": {line: "true", dir: "/no/such/folder", want: "/no/such/folder", reason: agora.FailAgentStart},
		"EmptyCommand":   {line: " ", want: "empty"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := runtime.Job{Dir: tc.dir, ProcessDir: t.TempDir()}
			err := run(t.Context(), tc.line, job, &recorder{t: t})
			if err == nil || !strings.Contains(err.Error(), tc.want) || len(err.Error()) > agora.MaxReasonChars || strings.Contains(err.Error(), "\uFFFD") {
				t.Errorf("error = %v, want a short one with %q", err, tc.want)
			}
			if failure, ok := errors.AsType[*runtime.Failure](err); ok != (tc.reason != "") || ok && failure.Reason != tc.reason {
				t.Errorf("failure = %#v, want the reason %q", failure, tc.reason)
			}
			if left, _ := os.ReadDir(job.ProcessDir); len(left) > 0 {
				t.Errorf("process records left: %v", left)
			}
		})
	}
}

func TestChildThatKeepsThePipesOpen(t *testing.T) {
	t.Parallel()
	line := treetest.NewLifeline(t)
	sink := &recorder{t: t}
	script := line.Hold("exec 4<&0; " + treetest.Detached(treetest.Stubborn) + " & printf done")
	if err := run(t.Context(), script, prompt(strings.Repeat("x", 1<<20)), sink); err != nil || sink.text.String() != "done" {
		t.Errorf("got %q, %v", &sink.text, err)
	}
	line.Ended()
}

func TestCancel(t *testing.T) {
	t.Parallel()
	line := treetest.NewLifeline(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() {
		done <- run(ctx, line.Hold("( "+treetest.Detached(treetest.Stubborn)+" & ); "+treetest.Stubborn), prompt("x"), &recorder{t: t})
	}()
	line.Started(2)
	cancel()
	line.Ended()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("Run() = %v, want context.Canceled", err)
	}
}
