package coord

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// The parts of a selection score.
const (
	untriedScore = 50
	onlineBonus  = 20
	loadPenalty  = 15 // for a node with every slot taken
	queuePenalty = 10 // more, because the member would have to wait
)

// availability is what the hub knows of an agent right now.
type availability struct {
	NodeID       string
	Online       bool
	Capabilities []string
	// Active counts the live claims of its node, which has MaxConcurrent slots.
	Active, MaxConcurrent int
}

// choice is a candidate that can be used, with its score and the reasons for it.
type choice struct {
	RuntimeTargetRef string
	Score            float64
	Reasons          []string
}

// rank returns the usable candidates, best first, and a sentence for each of the
// others. Both maps are by target, and an agent that no node has is in neither.
// A full node is usable: its member queues. Each choice counts as load for the
// later ones on its node, so any prefix of the ranking is spread over the nodes.
func rank(candidates []agora.Candidate, agents map[string]availability, scores map[string]float64) (ranked []choice, unusable []string) {
	var left []agora.Candidate
	for _, c := range candidates {
		if why := whyUnusable(c, agents); why != "" {
			unusable = append(unusable, c.RuntimeTargetRef+" "+why)
		} else {
			left = append(left, c)
		}
	}
	slices.Sort(unusable)
	chosen := map[string]int{} // by node
	rate := func(c agora.Candidate) rating {
		agent := agents[c.RuntimeTargetRef]
		record, tried := scores[c.RuntimeTargetRef]
		if !tried {
			record = untriedScore
		}
		return rating{record, tried, c.Priority, agent.Active + chosen[agent.NodeID], max(agent.MaxConcurrent, 1)}
	}
	for len(left) > 0 {
		best := slices.MinFunc(left, func(a, b agora.Candidate) int {
			return cmp.Or(cmp.Compare(rate(b).sum(), rate(a).sum()), cmp.Compare(a.RuntimeTargetRef, b.RuntimeTargetRef))
		})
		ref := best.RuntimeTargetRef
		ranked = append(ranked, rate(best).explain(ref))
		chosen[agents[ref].NodeID]++
		left = slices.DeleteFunc(left, func(c agora.Candidate) bool { return c.RuntimeTargetRef == ref })
	}
	return ranked, unusable
}

func whyUnusable(c agora.Candidate, agents map[string]availability) string {
	agent, known := agents[c.RuntimeTargetRef]
	missing := slices.DeleteFunc(slices.Clone(c.Capabilities), func(name string) bool { return slices.Contains(agent.Capabilities, name) })
	switch {
	case !known:
		return "is not an agent of any node"
	case !agent.Online:
		return "is offline"
	case len(missing) > 0:
		return "lacks " + strings.Join(missing, ", ")
	}
	return ""
}

// rating is what a selection score is made from.
type rating struct {
	record      float64
	tried       bool
	priority    int
	busy, slots int
}

func (r rating) load() float64 {
	return rounded(loadPenalty*float64(min(r.busy, r.slots))/float64(r.slots), 2)
}

// sum is not yet held to 0..100, so that priorities still order scores past the ends.
func (r rating) sum() float64 {
	sum := r.record + onlineBonus + float64(r.priority) - r.load()
	if r.busy >= r.slots {
		sum -= queuePenalty
	}
	return rounded(sum, 2)
}

func (r rating) explain(ref string) choice {
	c := choice{RuntimeTargetRef: ref, Score: min(max(r.sum(), 0), 100)}
	because := func(points float64, why string) { c.Reasons = append(c.Reasons, fmt.Sprintf("%+g %s", points, why)) }
	if r.tried {
		because(r.record, "its scorecard for this task type")
	} else {
		because(r.record, "no scorecard for this task type yet")
	}
	because(onlineBonus, "online, with the capabilities asked for")
	if r.priority != 0 {
		because(float64(r.priority), "priority")
	}
	if r.busy > 0 {
		because(-r.load(), fmt.Sprintf("for load, with %d of %d slots taken", min(r.busy, r.slots), r.slots))
	}
	if r.busy >= r.slots {
		because(-queuePenalty, "waits for a free slot")
	}
	if c.Score != r.sum() {
		because(rounded(c.Score-r.sum(), 2), "to stay between 0 and 100")
	}
	return c
}

func rounded(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(x*scale) / scale
}
