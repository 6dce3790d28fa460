package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/agora"
)

// screen keeps output on stdout apart from a status line on stderr. The line is
// drawn only on a terminal, and never over a line of output that is unfinished.
// Its methods are safe for concurrent use.
type screen struct {
	stdoutIsTerminal bool
	animated         bool // stderr can show a status line
	began            time.Time

	mu       sync.Mutex
	text     string      // of the status line
	drawn    int         // columns that the status line covers
	midLine  bool        // output has left the terminal's cursor inside a line
	asking   bool        // a person is typing, so the status line stays away
	atPrompt bool        // the cursor is in the line of a prompt
	tick     *time.Timer // redraws the time
}

func newScreen(wantStatus bool) *screen {
	s := &screen{stdoutIsTerminal: cli.IsTerminal(os.Stdout), animated: wantStatus && cli.IsTerminal(os.Stderr), began: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tick = time.AfterFunc(time.Second, func() { s.change(func() {}) })
	return s
}

// write puts text on stdout.
func (s *screen) write(text string) (err error) {
	s.change(func() {
		if s.stdoutIsTerminal {
			s.leavePrompt()
		}
		_, err = os.Stdout.WriteString(text)
		if s.stdoutIsTerminal && text != "" {
			s.midLine = !strings.HasSuffix(text, "\n")
		}
	})
	return err
}

// status sets the status line; "" removes it.
func (s *screen) status(text string) { s.change(func() { s.text = text }) }

// alert is a status that must be seen: it breaks into a line of output, and is
// printed once if stderr is not a terminal.
func (s *screen) alert(text string) {
	s.change(func() {
		s.breakLine()
		if !s.animated && text != s.text {
			fmt.Fprintln(os.Stderr, text)
		}
		s.text = text
	})
}

// note puts a lasting line on stderr.
func (s *screen) note(text string) {
	s.change(func() {
		s.breakLine()
		fmt.Fprintln(os.Stderr, text)
	})
}

// prompt puts label on stderr, for a person to type after until endPrompt.
func (s *screen) prompt(label string) {
	s.change(func() {
		s.breakLine()
		fmt.Fprint(os.Stderr, label)
		s.asking, s.atPrompt = true, true
	})
}

// endPrompt brings the status line back. entered says that Enter ended the line.
func (s *screen) endPrompt(entered bool) {
	s.change(func() {
		if !entered {
			s.leavePrompt()
		}
		s.asking, s.atPrompt = false, false
	})
}

func (s *screen) leavePrompt() {
	if s.atPrompt {
		fmt.Fprintln(os.Stderr)
		s.atPrompt = false
	}
}

// endLine finishes the last line of output on a terminal.
func (s *screen) endLine() { s.change(s.breakLine) }

func (s *screen) close() {
	s.change(func() {
		s.breakLine()
		s.text = ""
		s.tick.Stop()
	})
}

func (s *screen) breakLine() {
	s.leavePrompt()
	if s.midLine {
		fmt.Println()
		s.midLine = false
	}
}

// change runs f with the status line out of the way. It uses no escape
// sequences, which not every console understands.
func (s *screen) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drawn > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", s.drawn, "")
		s.drawn = 0
	}
	f()
	if !s.animated || s.midLine || s.asking || s.text == "" {
		return
	}
	width, _, _ := term.GetSize(int(os.Stderr.Fd()))
	if width <= 0 {
		width = 80
	}
	// No character is wider than its bytes, so the line cannot wrap.
	line := agora.Clip(fmt.Sprintf("[%s] %s", time.Since(s.began).Truncate(time.Second), s.text), width-1)
	fmt.Fprint(os.Stderr, line)
	s.drawn = min(len(line)+len("^C"), width-1) // a terminal echoes Ctrl-C after it
	s.tick.Reset(time.Second)
}
