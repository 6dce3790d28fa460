package api_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestTheManualListsEveryRoute(t *testing.T) {
	var manual []byte
	for _, page := range []string{"rest.md", "operations.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		check.OK(t, err)
		manual = append(manual, text...)
	}
	for _, spec := range route.All() {
		if row := fmt.Sprintf("| `%s` | %s | %s |", spec.Pattern(), spec.Scope, spec.Summary); !strings.Contains(string(manual), row) {
			t.Errorf("docs/rest.md lacks the row\n%s", row)
		}
	}
}
