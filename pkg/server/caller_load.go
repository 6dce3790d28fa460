package server

import (
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/agora/agora/pkg/metrics"
)

// maxCallerBytes bounds the request bodies that one caller has in the server's memory.
const maxCallerBytes = 256 << 20

// usage is what a caller has open on this server.
type usage struct {
	requests int
	bytes    int64
}

func (u usage) over(maxRequests int) metrics.Limit {
	switch {
	case u.requests > maxRequests:
		return metrics.Streams
	case u.bytes > maxCallerBytes:
		return metrics.Bytes
	}
	return ""
}

type callerLoad struct {
	mu     sync.Mutex
	byName map[string]usage
}

// share is one request's part of its caller's usage.
type share struct {
	load   *callerLoad
	caller string
	usage
}

// set changes the share, and returns the caller's total.
func (s *share) set(to usage) usage {
	s.load.mu.Lock()
	defer s.load.mu.Unlock()
	total := s.load.byName[s.caller]
	total = usage{total.requests + to.requests - s.requests, total.bytes + to.bytes - s.bytes}
	s.load.byName[s.caller], s.usage = total, to
	if total.requests == 0 {
		delete(s.load.byName, s.caller)
	}
	return total
}

// meteredBody replaces the guess at a chunked body's size with the real one.
// Otherwise a stream that a few bytes opened would hold megabytes for its whole life.
type meteredBody struct {
	io.ReadCloser
	share *share
	size  int64
	// outgrown is called when the body takes its caller past maxCallerBytes. Its error ends the read.
	outgrown func() error
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.size += int64(n)
	if grew := b.size > b.share.bytes; grew || errors.Is(err, io.EOF) {
		if total := b.share.set(usage{1, b.size}); grew && total.bytes > maxCallerBytes {
			return n, cmp.Or(b.outgrown(), err)
		}
	}
	return n, err
}
