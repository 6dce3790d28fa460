package agora

import (
	"fmt"
	"strings"
)

// Prompt returns a as plain text for a person or a model: the questions with
// numbered options, or the exact call and how to decide it. It holds the agent's
// words as they came, so a terminal or a page must still escape it.
func (a Ask) Prompt() string {
	var b strings.Builder
	if a.Call != nil {
		a.writeCall(&b)
	} else {
		writeQuestions(&b, a.Questions)
	}
	return strings.TrimSpace(b.String())
}

func (a Ask) writeCall(b *strings.Builder) {
	fmt.Fprintf(b, "The agent asks for permission to use %s.\n", a.Call.Tool)
	for _, line := range [][2]string{{"Title", a.Call.Title}, {"Reason", a.Call.Reason}, {"Input", a.Call.Input}} {
		if line[1] != "" {
			fmt.Fprintf(b, "%s: %s\n", line[0], line[1])
		}
	}
	switch {
	case a.ForCaller():
		b.WriteString("Reply yes to allow this one call, or no to refuse it.")
	case a.URL != "":
		b.WriteString("A person must sign in and decide this at " + a.URL)
	default:
		b.WriteString("A person must sign in to the dashboard and decide this.")
	}
}

func writeQuestions(b *strings.Builder, questions []Question) {
	for i, q := range questions {
		if len(questions) > 1 {
			fmt.Fprintf(b, "Question %d: ", i+1)
		}
		b.WriteString(q.Text + "\n")
		for n, option := range q.Options {
			fmt.Fprintf(b, "  %d. %s\n", n+1, option)
		}
		if q.MultiSelect && len(q.Options) > 1 {
			b.WriteString("Choose one or more, with commas between them.\n")
		}
		b.WriteString("\n")
	}
	if len(questions) > 1 {
		b.WriteString("Reply with one line for each question, in order.")
	}
}
