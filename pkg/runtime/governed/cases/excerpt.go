package cases

import (
	"fmt"
	"strings"
	"sync"
)

// What is kept of a command's output.
const headBytes, tailBytes = 2 << 10, 6 << 10

// excerpt keeps the start and the end of what is written to it. It is safe for
// concurrent use.
type excerpt struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (e *excerpt) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.total += int64(len(p))
	n := min(headBytes-len(e.head), len(p))
	e.head, e.tail = append(e.head, p[:n]...), append(e.tail, p[n:]...)
	if len(e.tail) > 2*tailBytes {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-tailBytes:]...)
	}
	return len(p), nil
}

func (e *excerpt) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	tail, gap := e.tail[max(len(e.tail)-tailBytes, 0):], ""
	if lost := e.total - int64(len(e.head)+len(tail)); lost > 0 {
		gap = fmt.Sprintf("\n… %d bytes left out …\n", lost)
	}
	// PostgreSQL stores no NUL.
	return strings.ReplaceAll(strings.ToValidUTF8(string(e.head)+gap+string(tail), "\uFFFD"), "\x00", "")
}
