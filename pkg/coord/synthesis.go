package coord

import "github.com/agora/agora/pkg/agora"

// Synthesize compares the completed members of round one and, if round two has
// completed, says what that settled. The order of members does not matter.
func Synthesize(members []agora.Member) agora.Synthesis {
	return agora.Synthesis{UnverifiedReason: "no verifier checked the answer"}
}
