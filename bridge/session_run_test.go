package bridge

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/agora/agora/pkg/testkit/check"
)

// Each fixture holds what the JavaScript forwards, and the events that follow from it.
func TestSessionEventShapes(t *testing.T) {
	paths, err := filepath.Glob("testdata/sessions/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			fixture, err := txtar.ParseFile(path)
			check.OK(t, err)
			var run sessionRun
			for notice := range strings.Lines(string(fixture.Files[0].Data)) {
				run.read(notice)
			}
			check.Equal(t, "events", showSessionEvents(run.events), string(fixture.Files[1].Data))
		})
	}
}

// However DSH's events are shaped or ordered, the work on a prompt gets an end.
func FuzzSessionRun(f *testing.F) {
	for _, path := range check.Must(filepath.Glob("testdata/sessions/*.txtar")) {
		f.Add(string(check.Must(txtar.ParseFile(path)).Files[0].Data))
	}
	f.Fuzz(func(t *testing.T, notices string) {
		var run sessionRun
		for notice := range strings.Lines(`{"type":"bridge/prompt"}` + "\n" + notices + "\n" + `{"type":"bridge/taken"}`) {
			run.read(notice)
		}
		if !slices.ContainsFunc(run.events, func(e SessionEvent) bool { return e.Kind == SessionIdle || e.Kind == sessionFailed }) {
			t.Fatalf("there is no end in:\n%s", showSessionEvents(run.events))
		}
	})
}

func showSessionEvents(events []SessionEvent) string {
	var b strings.Builder
	for _, e := range events {
		if e.Kind == sessionFailed {
			e.Kind = "error"
		}
		if e.Subagent != "" {
			b.WriteString(e.Subagent + ": ")
		}
		b.WriteString(strings.Join(strings.Fields(fmt.Sprintln(e.Kind, e.Tool, e.CallID, e.Reason)), " "))
		if e.Text != "" {
			fmt.Fprintf(&b, " %q", e.Text)
		}
		if e.IsError {
			b.WriteString(" failed")
		}
		if e.Usage != nil {
			fmt.Fprintf(&b, " %d+%d", e.Usage.Input, e.Usage.Output)
		}
		if e.Err != nil {
			fmt.Fprintf(&b, ": %v", e.Err)
		}
		b.WriteString("\n")
	}
	return b.String()
}
