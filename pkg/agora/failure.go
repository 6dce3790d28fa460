package agora

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
)

// FailureReason is the kind of thing that made a dispatch fail.
type FailureReason string

// The values of [FailureReason]. Readers must expect others.
const (
	FailAgentError    FailureReason = "agent_error" // the agent reported a failure
	FailAgentStart    FailureReason = "agent_start"
	FailLoginRequired FailureReason = "login_required"
	FailAgentDied     FailureReason = "agent_died"
	FailAgentHung     FailureReason = "agent_hung"
	FailCallRefused   FailureReason = "call_refused" // it gave up without a word when a permission was refused
	FailTimeLimit     FailureReason = "time_limit"
	FailTokenLimit    FailureReason = "token_limit"
	FailToolCallLimit FailureReason = "tool_call_limit"
	FailOutputLimit   FailureReason = "output_limit"
	FailNodeError     FailureReason = "node_error"
	FailQueueDeadline FailureReason = "queue_deadline"
	FailAttemptsLost  FailureReason = "attempts_lost"
)

var remedies = map[FailureReason]string{
	FailAgentError:    "Fix what the error names, then retry the dispatch.",
	FailAgentStart:    "On the node, install the agent's program, or fix its command or workspace. Then retry.",
	FailLoginRequired: "Sign in to the agent on its node, as the user that runs the node, or set its API key in the agent's env. Then retry.",
	FailAgentDied:     "Read the end of the agent's stderr in the error, then retry the dispatch.",
	FailAgentHung:     "Run the agent's command by hand on its node to see what it waits for, then retry.",
	FailCallRefused:   "Retry and allow the call, or ask for work that does not need it.",
	FailTimeLimit:     "Send less work at a time, or raise limits.max_seconds or the node's --run-timeout.",
	FailTokenLimit:    "Send less work at a time, or raise limits.max_tokens.",
	FailToolCallLimit: "Send less work at a time, or raise limits.max_tool_calls.",
	FailOutputLimit:   "Have the agent write large output to a file.",
	FailNodeError:     "Read the node's log, check its disk and its link to the server, then retry the dispatch.",
	FailQueueDeadline: "Start a node that has the agent, add capacity, or raise queue_seconds.",
	FailAttemptsLost:  "Check the node's log and its link to the server, then retry the dispatch.",
}

// Failure says what kind of failure ended a dispatch, and what to do about it.
type Failure struct {
	Reason FailureReason `json:"reason"`
	Remedy string        `json:"remedy"`
}

var reasonPattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// Normalized returns what a worker sent, which may be nil, as a failure that is
// safe to show: a reason that is one word, and a remedy that is one short line.
func (f *Failure) Normalized() *Failure {
	if f == nil || !reasonPattern.MatchString(string(f.Reason)) {
		return FailAgentError.Failure()
	}
	words := strings.FieldsFunc(tidy(f.Remedy, 1000), func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
	return &Failure{Reason: f.Reason, Remedy: cmp.Or(strings.Join(words, " "), remedies[f.Reason], remedies[FailAgentError])}
}

// Failure returns r with its remedy.
func (r FailureReason) Failure() *Failure { return &Failure{Reason: r, Remedy: remedies[r]} }
