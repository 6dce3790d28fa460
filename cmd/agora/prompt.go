package main

import (
	"errors"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// readText returns a prompt, a reply or a note, from the arguments or from stdin.
func readText(what string, args []string) (string, error) {
	switch {
	case len(args) == 0 && cli.IsTerminal(os.Stdin):
		return "", cli.Usagef("give a %s, as arguments or on stdin", what)
	case !adjacent(args, os.Args):
		return "", cli.Usagef("a flag stands inside the %[1]s; quote the %[1]s, or put the flag before it", what)
	case len(args) > 1 || (len(args) == 1 && args[0] != "-"):
		return strings.Join(args, " "), nil
	}
	text, err := textfile.ReadAll(os.Stdin, agora.MaxPromptChars*utf8.UTFMax)
	if errors.Is(err, textfile.ErrTooLarge) {
		return "", agora.Invalidf(what, "is longer than %d characters", agora.MaxPromptChars)
	} else if line := textfile.NotUTF8(string(text)); line > 0 {
		return "", agora.Invalidf(what, "%s (line %d of stdin)", textfile.SaveAsUTF8, line)
	}
	return asTyped(string(text)), err
}

// asTyped undoes what saving adds to a text: newlines at its end, and CRLF. Mixed
// line ends, as in a diff, are content and stay.
func asTyped(text string) string {
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return strings.TrimRight(text, "\n")
}

// adjacent reports whether words stand together in the command line.
func adjacent(words, commandLine []string) bool {
	if dashes := slices.Index(commandLine, "--"); dashes >= 0 {
		commandLine = slices.Concat(commandLine[:dashes], commandLine[dashes+1:])
	}
	for i := range len(commandLine) - len(words) + 1 {
		if slices.Equal(commandLine[i:i+len(words)], words) {
			return true
		}
	}
	return false
}
