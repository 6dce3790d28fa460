package api_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/api/route"
)

func TestTheManualListsEveryRoute(t *testing.T) {
	manual, err := os.ReadFile("../../docs/rest.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range append(slices.Clone(route.All()), route.DispatchEvents) {
		if row := fmt.Sprintf("| `%s` | %s | %s |", spec.Pattern(), spec.Scope, spec.Summary); !strings.Contains(string(manual), row) {
			t.Errorf("docs/rest.md lacks the row\n%s", row)
		}
	}
}
