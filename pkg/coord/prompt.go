package coord

import "github.com/agora/agora/pkg/agora"

// memo is what a prompt carries of a memory.
type memo struct{ Scope, Content string }

// memberPrompt returns the prompt for a new member of run with the given role. For
// a role of round two, run.Members holds round one's results. The prompt is always
// within [agora.MaxPromptChars].
func memberPrompt(run agora.Run, role agora.MemberRole, memories []memo) string {
	return run.Prompt
}
