package cases

import (
	"fmt"
	"strings"
	"sync"

	"github.com/agora/agora/pkg/mend"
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
	head, gap, tail := string(e.head), "", string(e.tail[max(len(e.tail)-tailBytes, 0):])
	if e.total > int64(len(head)+len(tail)) {
		// Either cut may have split a character.
		head, tail = strings.TrimSuffix(mend.Text(head), "\uFFFD"), strings.TrimPrefix(mend.Text(tail), "\uFFFD")
		gap = fmt.Sprintf("\n… %d bytes left out …\n", e.total-headBytes-tailBytes)
	}
	return strings.ReplaceAll(mend.Text(head+gap+tail), "\x00", "") // PostgreSQL stores no NUL
}
