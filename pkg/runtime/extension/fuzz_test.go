package extension

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

// An entry file is read, or refused with a line and a cause.
func FuzzEntry(f *testing.F) {
	for _, seed := range []string{entryText, "", "[]", `{"comand": []}`, `{"acp_agents": [{"agentRef": 1}]}`, `{"id": "a", "id": "b"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		_, err := readEntry(bytes.NewReader(text))
		if err != nil && len(text) < maxEntryBytes/2 &&
			(!errors.Is(err, ErrBadEntry) || !strings.Contains(err.Error(), ": line ") || strings.HasSuffix(err.Error(), ": <nil>")) {
			t.Fatalf("refused with %q", err)
		}
	})
}
