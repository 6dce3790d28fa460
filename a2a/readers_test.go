package a2a_test

import (
	"bytes"
	"crypto/sha256"
	"net"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// narrowListener gives its connections a small send buffer, and counts the
// bytes that the system has taken from them.
type narrowListener struct {
	net.Listener
	sent *atomic.Int64
}

func (l narrowListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return countedConn{conn, l.sent}, conn.(*net.TCPConn).SetWriteBuffer(64 << 10)
}

type countedConn struct {
	net.Conn
	sent *atomic.Int64
}

func (c countedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.sent.Add(int64(n))
	return n, err
}

// digest hashes a stream's lines, apart from keep-alives, up to the one
// that holds stop.
func (r reply) digest(stop string) (sum [sha256.Size]byte, err error) {
	hash := sha256.New()
	for {
		line, err := r.body.ReadBytes('\n')
		if err != nil {
			return sum, err
		}
		if line[0] != ':' && line[0] != '\n' {
			hash.Write(line)
		}
		if bytes.Contains(line, []byte(stop)) {
			return [sha256.Size]byte(hash.Sum(nil)), nil
		}
	}
}

// It measures the process's heap, so it does not run in parallel.
func TestHundredReadersAgreeWhileOneIsStalled(t *testing.T) {
	const (
		readers   = 100
		sharedLog = 512 << 10 // read by all
		longLog   = 16 << 20  // read by one, so that the test stays quick
		heapBound = 4 << 20
	)
	f := setup(t, testkit.StartStore(t))
	var sent atomic.Int64
	narrow := httptest.NewUnstartedServer(handlerOn(t, f.store))
	narrow.Listener = narrowListener{narrow.Listener, &sent}
	narrow.Start()
	t.Cleanup(narrow.Close)

	id := f.submit("m1").Get("id").Str
	d := f.worker.Claim()
	stalled := peer{t: t, url: narrow.URL, token: f.token}.onTask("SubscribeToTask", id)
	streams := make([]reply, readers)
	for i := range streams {
		streams[i] = f.onTask("SubscribeToTask", id)
	}
	// read writes a stretch of the log, and returns once each stream has had it all.
	read := func(streams []reply, size, eventSize int, mark string) [sha256.Size]byte {
		sums := make([][sha256.Size]byte, len(streams))
		var reading errgroup.Group
		for i, stream := range streams {
			reading.Go(func() (err error) {
				sums[i], err = stream.digest(mark)
				return err
			})
		}
		// Events that shared one string would cost nothing to hoard.
		chunk := func() agora.Event { return text(strings.Repeat("x", eventSize)) }
		for range size / (2 * eventSize) {
			f.worker.Report(d, chunk(), chunk())
		}
		f.worker.Report(d, text(mark))
		check.OK(t, reading.Wait())
		for _, sum := range sums {
			check.Is(t, sum, sums[0])
		}
		return sums[0]
	}

	shared := read(streams, sharedLog, 16<<10, "first mark")
	for _, stream := range streams[1:] {
		stream.hangUp()
	}
	before := check.LiveHeap()
	long := read(streams[:1], longLog, agora.MaxEventBytes, "second mark")
	f.worker.Complete(d, "done")
	streams[0].expect(`Result = "done" last`, "COMPLETED", end)

	if taken := sent.Load(); taken > longLog/4 {
		t.Fatalf("the sockets took %d bytes, so the reader never held the server up", taken)
	}
	grown := check.LiveHeap() - before
	t.Logf("the stalled reader's sockets took %d bytes, and the heap grew by %d", sent.Load(), grown)
	if grown > heapBound {
		t.Fatalf("the heap grew by %d bytes while a reader fell %d behind", grown, longLog)
	}

	// It has lost nothing.
	for _, stretch := range []struct {
		mark string
		want [sha256.Size]byte
	}{{"first mark", shared}, {"second mark", long}} {
		got, err := stalled.digest(stretch.mark)
		check.OK(t, err)
		check.Is(t, got, stretch.want)
	}
	stalled.expect(`Result = "done" last`, "COMPLETED", end)
}
