package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Line returns the number, from 1, of the line that holds the byte at offset.
func Line[Text string | []byte](text Text, offset int) int {
	return 1 + strings.Count(string(text[:min(offset, len(text))]), "\n")
}

// SyntaxCause says why a file is not JSON and, for the usual slips, how to mend it.
func SyntaxCause(e *jsontext.SyntacticError) string {
	cause := e.Err.Error()
	switch {
	case errors.Is(e.Err, jsontext.ErrDuplicateName):
		return fmt.Sprintf("the key %.100q is there twice", e.JSONPointer.LastToken())
	case errors.Is(e.Err, io.ErrUnexpectedEOF):
		return cause + "; the file is empty, or a bracket or a quote is not closed"
	case strings.HasPrefix(cause, "invalid character ','"), strings.HasPrefix(cause, "invalid character '}' at start of string"):
		return cause + "; no comma may follow the last item"
	case strings.HasPrefix(cause, "invalid character '/'"):
		return cause + "; JSON has no comments"
	case strings.ContainsAny(cause, "“”，：｛｝［］"), strings.HasPrefix(cause, `invalid character '\''`):
		return cause + `; JSON takes only the ASCII marks " , : { } [ ]`
	case strings.Contains(cause, "escape sequence"):
		return cause + `; write a backslash as \\`
	case strings.Contains(cause, "UTF-8"), strings.HasPrefix(cause, `invalid character '\x00'`):
		return cause + "; save the file as UTF-8"
	}
	return cause
}

// CheckPath refuses a path from a file that has a control character. In JSON,
// "src\test" is valid, and holds a tab.
func CheckPath(path string) error {
	if strings.ContainsFunc(path, unicode.IsControl) {
		return fmt.Errorf(`%.200q holds a control character; write a backslash as \\`, path)
	}
	return nil
}
