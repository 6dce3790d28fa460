package httpx

import (
	"bytes"
	"sync"
)

// maxPooledBytes keeps one huge reply from pinning its memory for the small ones after it.
const maxPooledBytes = 4 << 20

// buffers hold replies between their encoding and their write.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func takeBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func releaseBuffer(b *bytes.Buffer) {
	if b.Cap() <= maxPooledBytes {
		b.Reset()
		buffers.Put(b)
	}
}
