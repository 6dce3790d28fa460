package server

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
)

// piped is a real server on a fake clock, reached through pipes. A pipe has no
// buffer, so a peer that stops reading blocks the very next write.
type piped struct {
	*Server
	t    *testing.T
	stop func() // starts a shutdown
}

type pipeListener struct {
	net.Listener // only lends its address
	conns        chan net.Conn
}

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error {
	close(l.conns)
	return l.Listener.Close()
}

// hasty shortens write deadlines, so that a stalled stream ends before its
// keep-alive is due. That would wait on a mutex, which stops synctest's clock.
type hasty struct{ net.Conn }

const haste = 10

func (c hasty) SetWriteDeadline(at time.Time) error {
	if !at.IsZero() {
		at = time.Now().Add(time.Until(at) / haste)
	}
	return c.Conn.SetWriteDeadline(at)
}

func runPiped(t *testing.T, name string, settings config.Server, test func(piped)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			settings.DB, settings.Listen, settings.AdminToken = filepath.Join(t.TempDir(), "store.db"), "127.0.0.1:0", "token"
			s, err := Open(t.Context(), settings, nil)
			if err != nil {
				t.Fatal(err)
			}
			s.listener = pipeListener{s.listener, make(chan net.Conn)}
			ctx, stop := context.WithCancel(context.Background())
			served := make(chan error)
			go func() { served <- s.Serve(ctx) }()
			t.Cleanup(func() {
				stop()
				if err := <-served; err != nil {
					t.Error(err)
				}
				time.Sleep(time.Second) // net/http lingers over some connections
			})
			test(piped{s, t, stop})
		})
	})
}

type peer struct {
	net.Conn
	in *bufio.Reader
	t  *testing.T
}

// send opens a connection and writes text, which the server need not read.
func (s piped) send(text string) peer {
	near, far := net.Pipe()
	s.t.Cleanup(func() { near.Close() })
	s.listener.(pipeListener).conns <- hasty{far}
	go func() { _, _ = io.WriteString(near, text) }()
	synctest.Wait()
	return peer{near, bufio.NewReader(near), s.t}
}

func request(line string, headers ...string) string {
	return strings.Join(append([]string{line + " HTTP/1.1", "Host: localhost"}, headers...), "\r\n") + "\r\n\r\n"
}

const admin = "Authorization: Bearer token"

// answer reads a response's head.
func (p peer) answer(status int) io.Reader {
	p.t.Helper()
	response, err := http.ReadResponse(p.in, nil) //nolint:bodyclose // the connection is closed instead
	if err != nil || response.StatusCode != status {
		p.t.Fatalf("the answer is %+v, %v; want %d", response, err, status)
	}
	return response.Body
}

func (p peer) readOn() {
	go func() { _, _ = io.Copy(io.Discard, p.in) }()
}

// dropsAfter checks that the one connection lasts this long, and no longer.
func (s piped) dropsAfter(d time.Duration) {
	s.t.Helper()
	time.Sleep(d - time.Millisecond)
	s.hasOpen(1)
	time.Sleep(time.Second)
	s.hasOpen(0)
}

func (s piped) hasOpen(want int) {
	s.t.Helper()
	if synctest.Wait(); s.connections.count() != want {
		s.t.Fatalf("%d connections are open, want %d", s.connections.count(), want)
	}
}

// feed returns the request for the log of a dispatch that nobody will run.
func (s piped) feed() string {
	store := s.As(agora.Admin())
	_, err := store.NodeHeartbeat(s.t.Context(), agora.NodeHeartbeatParams{NodeID: "n", Profile: agora.Profile{
		Protocol: agora.NodeProtocol, HostFramework: agora.HostFramework, RuntimeProvider: agora.RuntimeProvider,
		InstanceID: "i", PluginVersion: "test", Capacity: agora.Capacity{MaxConcurrent: 1}, Agents: []agora.Agent{{AgentRef: "a"}},
	}})
	if err != nil {
		s.t.Fatal(err)
	}
	d, err := store.DispatchCreate(s.t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}})
	if err != nil {
		s.t.Fatal(err)
	}
	return "GET /api/runtime-dispatches/" + d.ID + "/events"
}

func TestTimeouts(t *testing.T) {
	const create = "POST /api/runtime-dispatches"
	for name, test := range map[string]func(piped){
		"SilentPeer": func(s piped) {
			s.send("")
			s.dropsAfter(10 * time.Second)
		},
		"UnfinishedHeader": func(s piped) {
			s.send("GET /api/health HTTP/1.1\r\nHost: loc").readOn()
			s.dropsAfter(10 * time.Second)
		},
		"IdleConnection": func(s piped) {
			p := s.send(request("GET /api/health"))
			p.answer(200)
			p.readOn()
			s.dropsAfter(2 * time.Minute)
		},
		"UnfinishedBody": func(s piped) {
			s.send(request(create, admin, "Content-Length: 100") + "{").readOn()
			s.dropsAfter(30 * time.Second)
		},
		"UnfinishedLargeBody": func(s piped) {
			s.send(request(create, admin, "Content-Length: 1048576") + "{").readOn()
			s.dropsAfter(30*time.Second + agora.TransferTime(1<<20))
		},
		"UnfinishedBodyOfARefusedRequest": func(s piped) {
			s.send(request(create, "Content-Length: 100") + "{").readOn()
			s.dropsAfter(silencePatience)
		},
		"UnreadAnswer": func(s piped) {
			s.send(request("GET /api/health"))
			s.dropsAfter(time.Minute / haste)
		},
		"UnreadStream": func(s piped) {
			s.send(request(s.feed(), admin)).answer(200)
			s.dropsAfter(httpx.KeepAlive + time.Minute/haste)
			s.load.mu.Lock()
			defer s.load.mu.Unlock()
			if len(s.load.byName) != 0 {
				s.t.Errorf("the stream still counts: %v", s.load.byName)
			}
		},
		"NoneForAStreamThatIsRead": func(s piped) {
			feed := s.feed()
			s.send(request(feed, admin)).readOn()
			s.send(request(feed, admin, "Content-Length: 2") + "{}").readOn()
			time.Sleep(5 * time.Minute)
			if synctest.Wait(); s.connections.inUse.Load() != 2 {
				s.t.Error("a stream has ended")
			}
		},
	} {
		runPiped(t, name, config.Server{}, test)
	}
}

func TestBounds(t *testing.T) {
	const whoami = "GET /api/whoami"
	runPiped(t, "SilentConnectionsShedNothing", config.Server{MaxConnections: 2}, func(s piped) {
		for range 5 {
			s.send("")
		}
		s.send(request(whoami, admin)).answer(200)
		time.Sleep(silencePatience)
		s.send(request(whoami, admin)).answer(200)
		s.hasOpen(2)
	})
	runPiped(t, "TheLongestIdleMakesWay", config.Server{MaxConnections: 2}, func(s piped) {
		var peers []peer
		for range 3 {
			p := s.send(request(whoami, admin))
			_, _ = io.Copy(io.Discard, p.answer(200))
			peers = append(peers, p)
			synctest.Wait()
		}
		s.hasOpen(2)
		if _, err := io.WriteString(peers[0], request(whoami, admin)); err == nil {
			s.t.Error("the oldest connection is still open")
		}
	})
	runPiped(t, "AStreamThatEndsFreesItsPlace", config.Server{MaxStreams: 1}, func(s piped) {
		stream := s.send(request(s.feed(), admin))
		stream.answer(200)
		s.send(request(whoami, admin)).answer(429)
		stream.Close()
		synctest.Wait()
		s.send(request(whoami, admin)).answer(200)
	})
	runPiped(t, "BodiesInFlight", config.Server{}, func(s piped) {
		for range maxCallerBytes / agora.MaxWorkerBodyBytes {
			s.send(request("POST /api/runtime-nodes/n/dispatches/d/events", admin, fmt.Sprint("Content-Length: ", agora.MaxWorkerBodyBytes)))
		}
		s.send(request("POST /api/prune", admin, "Content-Length: 2") + "{}").answer(429)
		s.send(request("POST /api/runtime-handshake", admin, "Content-Length: 2") + "{}").answer(200)
	})
	runPiped(t, "AChunkedBodyIsRefusedAsItGrows", config.Server{}, func(s piped) {
		const events, room = "POST /api/runtime-nodes/n/dispatches/d/events", agora.MaxBodyBytes + 1
		for left := maxCallerBytes - room; left > 0; left -= agora.MaxWorkerBodyBytes {
			s.send(request(events, admin, fmt.Sprint("Content-Length: ", min(left, agora.MaxWorkerBodyBytes))))
		}
		chunks := fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", room+1, strings.Repeat(" ", room+1))
		s.send(request(events, admin, "Transfer-Encoding: chunked") + chunks).answer(429)
		s.send(request("POST /api/runtime-nodes/n/dispatches/d/complete", admin, "Transfer-Encoding: chunked") + chunks).answer(400)
	})
	runPiped(t, "AShedRequestDoesNotHoldItsConnection", config.Server{MaxConnections: 1}, func(s piped) {
		s.send(request(s.feed(), admin)).readOn()
		s.send(request("POST /api/runtime-dispatches", "Content-Length: 100") + "{").readOn()
		time.Sleep(2 * silencePatience)
		s.hasOpen(1)
	})
	runPiped(t, "AChunkedBodyCountsAsItsRealSize", config.Server{}, func(s piped) {
		s.feed()
		const body = `{"prompt":"p","wait_ms":1000}`
		var waiting []peer
		for range maxCallerBytes/agora.MaxBodyBytes + 1 {
			waiting = append(waiting, s.send(request("POST /api/runtime-dispatches", admin, "Transfer-Encoding: chunked")+
				fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(body), body)))
		}
		waiting[len(waiting)-1].answer(201)
	})
}

func TestTheConnectionLimitLeavesFilesFree(t *testing.T) {
	for files, want := range map[int]int{1 << 20: 32768, 4096: 3584, 256: 192, 20: 1} {
		if got := connectionLimit(32768, files); got != want {
			t.Errorf("with %d files the limit is %d, want %d", files, got, want)
		}
	}
}

func TestATaskThatAShutdownInterruptsHasNotFailed(t *testing.T) {
	var log strings.Builder
	s := &Server{edge: &edge{logger: slog.New(slog.NewTextHandler(&log, nil))}}
	ctx, stop := context.WithCancel(t.Context())
	s.every(ctx, time.Millisecond, "sweep", func(context.Context) error {
		stop()
		return ctx.Err()
	})
	if log.Len() > 0 {
		t.Error(log.String())
	}
}
