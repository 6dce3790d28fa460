package manifest

import (
	"fmt"
	"strings"
)

// Problem is one reason to refuse a manifest.
type Problem struct {
	// Path is the JSON path of the value at fault, such as $.permissions[0].resources.
	Path    string `json:"path"`
	Message string `json:"message"`
	// Line is where the text has that value, from 1. It is 0 if the manifest was not
	// parsed from text, or lacks a value that signing fills in.
	Line int `json:"line,omitzero"`
	// Cause is the signing error behind it, if there is one.
	Cause error `json:"-"`
}

func (p Problem) String() string {
	if p.Line > 0 {
		return fmt.Sprintf("line %d: %s: %s", p.Line, p.Path, p.Message)
	}
	return p.Path + ": " + p.Message
}

// Problems is the error for a manifest that is refused. It is never empty.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets errors.Is find a cause, such as a revoked key.
func (ps Problems) Unwrap() []error {
	var causes []error
	for _, p := range ps {
		if p.Cause != nil {
			causes = append(causes, p.Cause)
		}
	}
	return causes
}

// maxProblems bounds a list that nobody would read to the end.
const maxProblems = 100

func (ps *Problems) addf(path, format string, args ...any) {
	if len(*ps) < maxProblems {
		*ps = append(*ps, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	}
}

func (ps *Problems) addCause(path string, cause error) {
	*ps = append(*ps, Problem{Path: path, Message: cause.Error(), Cause: cause})
}
