package runtime_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

func TestEnviron(t *testing.T) {
	job := runtime.Job{Request: agora.Request{RuntimeTargetRef: "dsh:n:a"}, DispatchID: "dispatch-1", NodeID: "n", Attempt: 2, Workspace: "web"}
	job.Env = map[string]string{"MODE": "set", "AGORA_API_TOKEN": "its-own", "AGORA_ATTEMPT": "9"}
	got := job.Environ([]string{
		"MODE=inherited",
		"PATH=/bin", "OPENAI_API_KEY=the-agents-own",
		"AGORA_API_TOKEN=x", "AGORA_NODE_API_TOKEN=x", "DSH_AGORA_API_TOKEN=x", "a2a_server_token=x",
		"AGORA_DB=postgres://me:secret@db/agora", "AGORA_NODE_ID=outer", "AGORA_SESSION_ID=outer", "AGORA_CONTEXT_KEY=outer",
	})
	slices.Sort(got)
	want := []string{
		"AGORA_API_TOKEN=its-own", "AGORA_ATTEMPT=2", "AGORA_DISPATCH_ID=dispatch-1", "AGORA_NODE_ID=n", "AGORA_TARGET=dsh:n:a", "AGORA_WORKSPACE=web",
		"MODE=set", "OPENAI_API_KEY=the-agents-own", "PATH=/bin",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestContextKey(t *testing.T) {
	key := func(owner, target string, context agora.Optional) string {
		return runtime.Job{Owner: owner, Request: agora.Request{RuntimeTargetRef: target, ContextID: context}}.ContextKey()
	}
	if got := key("client:a", "dsh:n:a", ""); got != "" {
		t.Errorf("key without a context = %q", got)
	}
	keys := []string{
		key("client:a", "dsh:n:a", "../x"), key("client:b", "dsh:n:a", "../x"), key("client:a", "dsh:n:b", "../x"),
		key("client:a", "dsh:n:a", "../y"), key("client:a", "dsh:n:a.", "./x"),
	}
	if len(agora.SortedSet(keys)) != len(keys) {
		t.Errorf("keys are shared: %v", keys)
	}
	if again := key("client:a", "dsh:n:a", "../x"); again != keys[0] || !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(again) {
		t.Errorf("key = %q, then %q; want the same 32 hex digits", keys[0], again)
	}
}
