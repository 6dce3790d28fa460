package bridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/agora/agora/bridge"
)

// A plugin with one tool, and the package that DSH installs to reach it. A real
// program calls [bridge.Plugin.Main], which both generates and serves.
func Example() {
	type input struct {
		Text string `json:"text"`
	}
	shout := func(_ context.Context, _ bridge.Call, in input) (bridge.Result, error) {
		return bridge.Result{Text: strings.ToUpper(in.Text)}, nil
	}
	plugin := &bridge.Plugin{
		Package: "dsh-shout", ID: "shout", Version: "1.0.0",
		Tools: []bridge.Tool{bridge.NewTool("shout", "Put a text in capitals.", shout)},
	}

	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	files, err := plugin.Files(bridge.Program{Path: self})
	if err != nil {
		panic(err)
	}
	var generated struct{ Name, Version string }
	if err := json.Unmarshal(files["package.json"], &generated); err != nil {
		panic(err)
	}
	fmt.Println(generated.Name, generated.Version)
	// Output: dsh-shout 1.0.0
}
