package command

import (
	"strings"
	"sync"

	"github.com/agora/agora/pkg/mend"
)

const tailBytes = 2000

// Tail keeps the end of what is written to it. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
	cut  bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - tailBytes; extra > 0 {
		t.kept, t.cut = append(t.kept[:0], t.kept[extra:]...), true
	}
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(mend.Text(string(t.kept)))
	if t.cut {
		return "…" + strings.TrimPrefix(text, "\uFFFD") // the cut may have split a character
	}
	return text
}
