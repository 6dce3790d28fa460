package action

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

func TestSchemasAreFlat(t *testing.T) {
	refused := regexp.MustCompile(`"(\$ref|\$defs|oneOf|anyOf|allOf)"|"type":\[`)
	for _, schema := range []json.RawMessage{InputSchema(), OutputSchema()} {
		var parsed struct {
			Type       string
			Properties map[string]struct{ Type string } // fails on a bare true
		}
		if err := json.Unmarshal(schema, &parsed); err != nil || parsed.Type != "object" || refused.Match(schema) {
			t.Errorf("not a flat object (%v): %s", err, schema)
		}
	}
	for name, p := range inputSchema().Properties.FromOldest() {
		if (p.Type != "string" && p.Type != "integer") || p.Description == "" {
			t.Errorf("%s has type %q and description %q", name, p.Type, p.Description)
		}
	}
}

func TestActionsAgreeOnSharedParameters(t *testing.T) {
	for _, e := range inTool.entries() {
		for name, own := range e.input.Properties.FromOldest() {
			if got, want := encodeSchema(inputSchema().Properties.Value(name)), encodeSchema(own); string(got) != string(want) {
				t.Errorf("%s of %s is %s, but is published as %s", name, e.name, want, got)
			}
		}
	}
}

// Struct tags cannot name constants.
func TestSchemaStatesTheRealLimits(t *testing.T) {
	for name, limit := range map[string]int{"wait_seconds": MaxWaitSeconds, "max_attempts": agora.MaxAttempts, "limit": MaxLimit} {
		if got := inputSchema().Properties.Value(name).Maximum.String(); got != strconv.Itoa(limit) {
			t.Errorf("maximum of %s = %s, want %d", name, got, limit)
		}
	}
}

func TestDescriptionGivesEachActionsParameters(t *testing.T) {
	for _, want := range []string{"- health(): ", "- wait(dispatch_id, wait_seconds?): ", "- dispatch(prompt, runtime_target_ref?, "} {
		if !strings.Contains(Description(), want) {
			t.Errorf("description lacks %q:\n%s", want, Description())
		}
	}
}
