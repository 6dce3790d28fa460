package dsh

import (
	"encoding/base64"
	"regexp"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// Reply is the model's answer to one request. Its parts are sent in the order of
// the fields, and each string is one chunk.
type Reply struct {
	// Fail, when set, refuses the request with this message. DSH does not retry.
	Fail string `json:"fail,omitzero"`
	// Status is that of the refusal. The default is 400.
	Status    int      `json:"status,omitzero"`
	Reasoning []string `json:"reasoning,omitzero"`
	Text      []string `json:"text,omitzero"`
	// Hold is the Name of a [Gate] at which the reply waits.
	Hold string `json:"hold,omitzero"`
	// Rest is text that follows the gate.
	Rest  []string   `json:"rest,omitzero"`
	Calls []ToolCall `json:"calls,omitzero"`
	// Truncated ends the reply as if it had reached its token limit.
	Truncated bool `json:"truncated,omitzero"`
	// Usage is left out of the reply when nil.
	Usage *Usage `json:"usage,omitzero"`
}

// ToolCall is the model's use of a tool.
type ToolCall struct {
	Name string `json:"name"`
	// Arguments is sent as it is, so it may be malformed JSON.
	Arguments string `json:"arguments"`
}

// Usage is what a reply cost, in tokens. Input includes Cached.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
	Cached int `json:"cached"`
}

// Say returns a reply of text in these chunks.
func Say(chunks ...string) Reply { return Reply{Text: chunks} }

// Call returns a reply that calls one tool. The arguments are a struct or a map.
func Call(tool string, arguments any) Reply {
	return Reply{Calls: []ToolCall{{Name: tool, Arguments: string(agora.ObjectOf(arguments))}}}
}

// Bash returns a reply that runs a shell command.
func Bash(command string) Reply {
	return Call("bash", map[string]string{"command": command, "description": "Run a command"})
}

// Escalate returns a reply that runs a shell command outside the sandbox, which needs approval.
func Escalate(command string) Reply {
	return Call("bash", map[string]string{
		"command": command, "description": "Run a command", "sandbox_permissions": "danger-full-access", "justification": "A test",
	})
}

// Question returns a reply that asks the user one question, whose id is "q".
func Question(text string, labels ...string) Reply {
	options := []object{}
	for _, label := range labels {
		options = append(options, object{"label": label})
	}
	return Call("ask_user_question", object{"questions": []object{{"id": "q", "question": text, "options": options}}})
}

type script struct {
	Replies []Reply `json:"replies"`
}

var scriptPattern = regexp.MustCompile(`\[script:([\w-]+)\]`)

// Script returns a word to put in a prompt, which makes the model give these
// replies, one for each request of the turn. It holds no state, so sessions may
// run at once, and a script may be an argument of a call in another script.
func Script(replies ...Reply) string {
	return "[script:" + base64.RawURLEncoding.EncodeToString(agora.ObjectOf(script{replies})) + "]"
}

// scripted picks the reply from the latest script among the user's messages.
// That is often not the last one, since DSH appends messages of its own.
func scripted(messages []Message) (reply Reply, found bool) {
	given := 0
	for _, message := range slices.Backward(messages) {
		if message.Role == "assistant" {
			given++
		}
		match := scriptPattern.FindStringSubmatch(message.Text)
		if message.Role != "user" || match == nil {
			continue
		}
		var s script
		data, err := base64.RawURLEncoding.DecodeString(match[1])
		if err != nil || agora.DecodeJSON(data, &s) != nil {
			return Reply{Fail: "the script in the prompt is damaged"}, true
		}
		if given >= len(s.Replies) {
			return Reply{Fail: "the script has no reply left"}, true
		}
		return s.Replies[given], true
	}
	return Reply{}, false
}
