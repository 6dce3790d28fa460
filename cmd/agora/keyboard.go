package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/agora/agora/cmd/internal/cli"
)

// typedLines reads the terminal, which stdin need not be, from its first use on.
// A read cannot be taken back, so all questions share it. The channel is closed
// when there is nothing more to read.
var typedLines = sync.OnceValue(func() <-chan string {
	device := "/dev/tty"
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	lines := make(chan string)
	go func() {
		defer close(lines)
		keyboard, err := os.Open(device)
		if err != nil {
			return
		}
		defer keyboard.Close()
		for reader := bufio.NewReader(keyboard); ; {
			line, err := reader.ReadString('\n')
			if err != nil {
				return
			}
			lines <- strings.TrimSpace(line)
		}
	}()
	return lines
})

// typeAheadGap is the silence that shows that all earlier typing has been read.
const typeAheadGap = 50 * time.Millisecond

// askLine returns the line that is typed after label is shown, or [io.EOF] if
// there is no terminal. What was typed before must not answer a question that
// nobody had seen, and is dropped.
func askLine(ctx context.Context, out *screen, label string) (string, error) {
	if !cli.IsTerminal(os.Stderr) {
		return "", io.EOF
	}
	for asked := false; ; {
		select {
		case line, ok := <-typedLines():
			if !ok {
				out.endPrompt(false)
				return "", io.EOF
			}
			if asked {
				out.endPrompt(true)
				return line, nil
			}
		case <-silence(!asked):
			out.prompt(label)
			asked = true
		case <-ctx.Done():
			out.endPrompt(false)
			return "", ctx.Err()
		}
	}
}

// silence returns a channel that fires after typeAheadGap, or never if not wanted.
func silence(wanted bool) <-chan time.Time {
	if !wanted {
		return nil
	}
	return time.After(typeAheadGap)
}
