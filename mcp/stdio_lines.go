package mcp

import (
	"bytes"
	"io"

	"github.com/agora/agora/pkg/agora"
)

// maxLineBytes is far past any valid call, so that a prompt which is merely too
// long still gets an answer from the tool.
const maxLineBytes = 32 << 20

// boundedLines fails on a line past maxLineBytes, which mcp-go would keep reading into memory.
type boundedLines struct {
	in   io.Reader
	line int // the bytes since the last newline
}

func (b *boundedLines) Read(p []byte) (int, error) {
	if b.line > maxLineBytes {
		return 0, agora.Errorf(agora.ErrTooLarge, "a message on stdin is larger than %d MiB; send each as one line of JSON", maxLineBytes>>20)
	}
	n, err := b.in.Read(p)
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		b.line = n - end - 1
	} else {
		b.line += n
	}
	return n, err
}
