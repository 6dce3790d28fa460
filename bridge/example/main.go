// Command example is a DSH plugin that counts words.
package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/agora/agora/bridge"
)

type input struct {
	Text string `json:"text" jsonschema:"minLength=1,description=The text to count"`
}

func count(_ context.Context, _ bridge.Call, in input) (bridge.Result, error) {
	words := len(strings.Fields(in.Text))
	return bridge.Result{Text: fmt.Sprintf("%d words", words), Value: words}, nil
}

func main() {
	plugin := &bridge.Plugin{
		Package:  "dsh-word-count",
		ID:       "word-count",
		Tools:    []bridge.Tool{bridge.NewTool("word_count", "Count the words in a text.", count)},
		Sections: []bridge.Section{{Name: "advice", Text: "Never guess a word count: call word_count."}},
	}
	plugin.Main()
}
