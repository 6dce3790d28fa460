package dshruntime

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/agora/agora/pkg/runtime"
)

func TestAnEchoOfThePromptClaimsNothing(t *testing.T) {
	example := regexp.MustCompile(`<agora-evidence>(.*)</agora-evidence>`).FindStringSubmatch(wrap(runtime.Job{}))
	if example == nil || json.Valid([]byte(example[1])) {
		t.Errorf("want an example that a node would not read, got %q", example)
	}
}
