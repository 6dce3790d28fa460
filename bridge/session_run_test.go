package bridge

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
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
			if err != nil {
				t.Fatal(err)
			}
			var run sessionRun
			for notice := range strings.Lines(string(fixture.Files[0].Data)) {
				run.read(notice)
			}
			if diff := cmp.Diff(string(fixture.Files[1].Data), showSessionEvents(run.events)); diff != "" {
				t.Errorf("events (-want +got):\n%s", diff)
			}
		})
	}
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
