package coord

import (
	"reflect"
	"slices"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

func TestRankExplainsItsScores(t *testing.T) {
	const untried, online = "+50 no scorecard for this task type yet", "+20 online, with the capabilities asked for"
	free := availability{NodeID: "free", Online: true, MaxConcurrent: 2, Capabilities: []string{"go"}}
	agents := map[string]availability{
		"proven": free, "second": free, "unable": free, "offline": {NodeID: "gone"},
		"full":     {NodeID: "full", Online: true, Active: 1, MaxConcurrent: 1},
		"idle":     {NodeID: "idle", Online: true, MaxConcurrent: 1},
		"favoured": {NodeID: "favoured", Online: true, MaxConcurrent: 1},
	}
	candidates := []agora.Candidate{
		{RuntimeTargetRef: "full"}, {RuntimeTargetRef: "second"}, {RuntimeTargetRef: "idle"}, {RuntimeTargetRef: "offline"},
		{RuntimeTargetRef: "proven", Capabilities: []string{"go"}}, {RuntimeTargetRef: "unable", Capabilities: []string{"go", "rust"}},
		{RuntimeTargetRef: "favoured", Priority: 40}, {RuntimeTargetRef: "unknown"},
	}
	want := []choice{
		{"favoured", 100, []string{untried, online, "+40 priority", "-10 to stay between 0 and 100"}},
		{"proven", 100, []string{"+80 its scorecard for this task type", online}},
		{"idle", 70, []string{untried, online}},
		{"second", 62.5, []string{untried, online, "-7.5 for load, with 1 of 2 slots taken"}},
		{"full", 45, []string{untried, online, "-15 for load, with 1 of 1 slots taken", "-10 waits for a free slot"}},
	}
	wantUnusable := []string{"offline is offline", "unable lacks rust", "unknown is not an agent of any node"}
	for range 2 {
		got, unusable := rank(candidates, agents, map[string]float64{"proven": 80})
		if !reflect.DeepEqual(got, want) || !slices.Equal(unusable, wantUnusable) {
			t.Errorf("ranked %+v\nunusable %q", got, unusable)
		}
		slices.Reverse(candidates)
	}
}
