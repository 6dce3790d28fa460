package main

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestARefusalNamesOnlyWhatTheCommandTakes(t *testing.T) {
	for _, c := range []struct{ command, field, want string }{
		{"run", "runtime_target_ref", "--to"},
		{"run", "limits.max_tokens", "--max-tokens"},
		{"run", "task_id", "--task"},
		{"run", "prompt", "prompt"},
		{"retry", "runtime_target_ref", "runtime_target_ref"},
		{"coordination create", "candidates.0.runtime_target_ref", "--agent"},
		{"coordination create", "task_id", "--task-id"},
		{"coordination create", "budget.max_wall_clock_seconds", "--max-seconds"},
		{"coordination scorecards", "runtime_target_ref", "--target"},
		{"coordination show", "run_id", "ID"},
		{"memory add", "source.kind", "--source-kind"},
		{"memory add", "owner_ref", "--owner"},
		{"artifacts put", "owner_ref", "--owner-ref"},
	} {
		cmd, _, err := rootCommand().Find(strings.Fields(c.command))
		check.OK(t, err)
		if got := describeError(cmd, agora.Invalidf(c.field, "is wrong")); got != c.want+" is wrong" {
			t.Errorf("%s of %s: %s", c.field, c.command, got)
		}
	}
}
