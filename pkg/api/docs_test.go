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
	manual, err := os.ReadFile("../../docs/rest-routes.md")
	check.OK(t, err)
	for _, spec := range route.All() {
		if row := fmt.Sprintf("| `%s` | %s | %s |", spec.Pattern(), spec.Scope, spec.Summary); !strings.Contains(string(manual), row) {
			t.Errorf("docs/rest-routes.md lacks the row\n%s", row)
		}
	}
}
