package govern

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// union returns a, and then what only b has.
func union(a, b []string) []string {
	all, seen := slices.Clip(a), agora.SetOf(a)
	for _, name := range b {
		if !seen[name] {
			all, seen[name] = append(all, name), true
		}
	}
	return all
}

// listed names the first few of many, on one line. An agent chooses the names of its
// files, so any that is not plain text is quoted.
func listed(names []string) string {
	const most = 10
	shown := slices.Clone(names[:min(len(names), most)])
	for i, name := range shown {
		if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
			shown[i] = strconv.Quote(name)
		}
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// quotedList puts an agent's words on one line, where they cannot pass for ours.
func quotedList(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = strconv.Quote(word)
	}
	return strings.Join(quoted, ", ")
}
