package govern

import (
	"errors"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

// Whatever an agent reports is either refused in words, or can be stored.
func FuzzReport(f *testing.F) {
	for _, seed := range []string{
		"", "null", `{"status":"blocked","summary":"\ud800"}`, completedHead + `"artifact":"a"}`,
		completedHead + `"parts":` + string(agora.ObjectOf(sampleParts()[:2])) + `}`,
		completedHead + `"plan":` + string(agora.ObjectOf(samplePlan())) + `}`,
		completedHead + allQuality + `,"blocking_issues":["slow"],"failures":{"C1":"test_expectation"}}`,
	} {
		f.Add(seed)
	}
	task, p := sampleTask(), sampleProject("")
	f.Fuzz(func(t *testing.T, text string) {
		for _, role := range append(agora.AskableRoles(), agora.RoleExpert) {
			report, err := readReport(role, task, p, agora.Object(text))
			if err == nil {
				_, err = agora.EncodeJSON(report)
			} else if errors.Is(err, agora.ErrInvalid) {
				continue
			}
			if err != nil {
				t.Fatalf("%s: %v", role, err)
			}
		}
	})
}
