package scaffold

import (
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/project"
)

// Summary tells a person what was done, without the warnings.
func (res Result) Summary() string {
	text := "Nothing to add to " + res.File
	if res.Created {
		text = "Wrote " + res.File
	} else if len(res.Added) > 0 {
		text = fmt.Sprintf("Added to %s: %s", res.File, strings.Join(res.Added, ", "))
	}
	if len(res.TestCommand) > 0 {
		text += "\nA test runs as: " + project.CommandLine(res.TestCommand)
	}
	if len(res.Added) > 0 {
		text += "\nNext: look it over, and commit .dsh/gac"
	}
	return text
}
