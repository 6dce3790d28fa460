//go:build unix

package proc

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

// Output is what a process has written to one stream so far.
type Output struct {
	process *Process
	grew    chan struct{}

	mu   sync.Mutex
	text strings.Builder
}

func newOutput(p *Process) *Output { return &Output{process: p, grew: make(chan struct{}, 1)} }

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.grew <- struct{}{}:
	default:
	}
	return o.text.Write(data)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Await waits until the output matches a regular expression, and returns the
// match and its groups. It fails the test if the process ends first.
func (o *Output) Await(pattern string) []string {
	o.process.t.Helper()
	wanted, deadline := regexp.MustCompile(pattern), time.After(Patience)
	for {
		running := o.process.Running()
		if match := wanted.FindStringSubmatch(o.String()); match != nil {
			return match
		}
		if !running {
			o.process.t.Fatalf("%s ended without writing %q", o.process, pattern)
		}
		select {
		case <-o.grew:
		case <-o.process.done:
		case <-deadline:
			o.process.t.Fatalf("%s did not write %q", o.process, pattern)
		}
	}
}
