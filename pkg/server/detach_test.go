package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/agora/agora/a2a"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
)

// runCrowded is runPiped on a server that one connection crowds.
func runCrowded(t *testing.T, name string, settings config.Server, test func(piped)) {
	runPiped(t, name, settings, func(s piped) {
		s.crowd = 0
		s.Handle("/a2a", a2a.NewHandler(func(r *http.Request) (a2a.Store, error) { return s.Authenticate(r) }, nil))
		test(s)
	})
}

// stream reads the head of a stream, which says whether it was detached.
func (p peer) stream(detached bool) io.Reader {
	p.t.Helper()
	response, err := http.ReadResponse(p.in, nil) //nolint:bodyclose // the connection is closed instead
	if err != nil || response.Header.Get("Content-Type") != "text/event-stream" || response.Close != detached {
		p.t.Fatalf("the answer is %+v, %v; want a stream, detached: %t", response, err, detached)
	}
	return response.Body
}

// sendStreaming opens an A2A stream of a task that nobody will run.
func (s piped) sendStreaming(authorization string) peer {
	s.feed()
	const body = `{"jsonrpc":"2.0","id":7,"method":"SendStreamingMessage","params":{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":"p"}]}}}`
	return s.send(request("POST /a2a", authorization, "Content-Type: application/json", fmt.Sprint("Content-Length: ", len(body))) + body)
}

// must stands in for testkit's check, whose name this package uses.
func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readUntil(t *testing.T, body io.Reader, want string) {
	t.Helper()
	for lines := bufio.NewScanner(body); lines.Scan(); {
		if strings.Contains(lines.Text(), want) {
			return
		}
	}
	t.Fatalf("the stream ended without %q", want)
}

// endsWith checks that the body is whole, and that the rest of it holds want.
func endsWith(t *testing.T, body io.Reader, want string) {
	t.Helper()
	if rest, err := io.ReadAll(body); err != nil || !strings.Contains(string(rest), want) {
		t.Fatalf("the stream ended with %q, %v; want %q", rest, err, want)
	}
}

func TestADetachedStream(t *testing.T) {
	const whoami = "GET /api/whoami"
	runPiped(t, "IsOnlyForACrowd", config.Server{}, func(s piped) {
		s.crowd = 1
		feed := request(s.feed(), admin)
		s.send(feed).stream(false)
		s.send(feed).stream(true)
	})
	runCrowded(t, "IsKeptAliveUntilItsDispatchEnds", config.Server{}, func(s piped) {
		feed := s.feed()
		body := s.send(request(feed, admin, "Content-Length: 2") + "{}").stream(true)
		for range 5 * time.Minute / httpx.KeepAlive {
			readUntil(s.t, body, ": keep-alive")
		}
		_, err := s.As(agora.Admin()).DispatchCancel(s.t.Context(), agora.DispatchCancelParams{ID: strings.Split(feed, "/")[3]})
		must(s.t, err)
		endsWith(s.t, body, `"cancelled"`)
		s.hasOpen(0)
	})
	runCrowded(t, "LetsGoOfItsRequest", config.Server{}, func(s piped) {
		requests := make(chan weak.Pointer[url.URL], 1) // every copy of a request shares its URL
		s.mux.Handle("POST /a2a", a2a.NewHandler(func(r *http.Request) (a2a.Store, error) {
			requests <- weak.Make(r.URL)
			return s.Authenticate(r)
		}, nil))
		readUntil(s.t, s.sendStreaming(admin).stream(true), "TASK_STATE_SUBMITTED")
		s.hasOpen(1)
		if runtime.GC(); (<-requests).Value() != nil {
			s.t.Error("the request is still in memory")
		}
	})
	runCrowded(t, "CountsForItsCallerUntilItsReaderGoes", config.Server{MaxStreams: 1}, func(s piped) {
		p := s.send(request(s.feed(), admin))
		p.stream(true)
		s.send(request(whoami, admin)).answer(429)
		p.Close()
		synctest.Wait()
		s.send(request(whoami, admin)).answer(200)
	})
	runCrowded(t, "CountsAsAConnectionInUse", config.Server{MaxConnections: 1}, func(s piped) {
		s.send(request(s.feed(), admin)).stream(true)
		s.send(request(whoami, admin)).answer(503)
	})
	runCrowded(t, "DropsAReaderThatStalls", config.Server{}, func(s piped) {
		s.send(request(s.feed(), admin)).stream(true)
		s.dropsAfter(httpx.KeepAlive + time.Minute/haste)
	})
	runCrowded(t, "EndsIfItsReaderKeepsSending", config.Server{}, func(s piped) {
		p := s.send(request(s.feed(), admin))
		p.stream(true)
		p.readOn()
		go func() { _, _ = p.Write(make([]byte, 2*agora.MaxBodyBytes)) }()
		s.hasOpen(0)
	})
	runCrowded(t, "EndsWithItsToken", config.Server{}, func(s piped) {
		store := s.As(agora.Admin())
		issued, err := store.CredentialIssue(s.t.Context(), agora.CredentialIssueParams{Client: "c"})
		must(s.t, err)
		body := s.sendStreaming("Authorization: Bearer " + issued.Token).stream(true)
		readUntil(s.t, body, "TASK_STATE_SUBMITTED")
		_, err = store.CredentialRevoke(s.t.Context(), agora.CredentialParams{ID: issued.Credential.ID})
		must(s.t, err)
		endsWith(s.t, body, `"id":7,"error"`)
	})
	runCrowded(t, "IsToldOfAShutdown", config.Server{}, func(s piped) {
		body := s.sendStreaming(admin).stream(true)
		readUntil(s.t, body, "TASK_STATE_SUBMITTED")
		s.stop()
		time.Sleep(shutdownGrace / 2)
		endsWith(s.t, body, `"id":7,"error"`)
	})
	runCrowded(t, "HoldsUpAShutdownOnlyForItsGrace", config.Server{}, func(s piped) {
		s.sendStreaming(admin).stream(true)
		s.stop()
		s.dropsAfter(shutdownGrace)
	})
	runCrowded(t, "BreaksOffAtAPanic", config.Server{}, func(s piped) {
		s.mux.HandleFunc("/panic", func(w http.ResponseWriter, r *http.Request) {
			httpx.ServeStream(w, r, func(context.Context, *httpx.Stream) { panic("a fault") })
		})
		if _, err := io.ReadAll(s.send(request("GET /panic")).stream(true)); !errors.Is(err, io.ErrUnexpectedEOF) {
			s.t.Errorf("the body ended with %v", err)
		}
		s.hasOpen(0)
	})
}

func TestAStreamStaysWithItsHandler(t *testing.T) {
	wait := func(ctx context.Context, s *httpx.Stream) {
		_ = s.Flush()
		<-ctx.Done()
	}
	runCrowded(t, "ThatCanEndIt", config.Server{}, func(s piped) {
		s.mux.HandleFunc("/brief", func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithTimeout(r.Context(), time.Second)
			defer cancel()
			httpx.ServeStream(w, r.WithContext(ctx), wait)
		})
		endsWith(s.t, s.send(request("GET /brief")).stream(false), "")
	})
	runCrowded(t, "ThatWrappedItsWriter", config.Server{}, func(s piped) {
		s.mux.HandleFunc("/wrapped", func(w http.ResponseWriter, r *http.Request) { httpx.ServeStream(wrapped{w}, r, wait) })
		s.send(request("GET /wrapped")).stream(false)
	})
	runCrowded(t, "ThatCannotSendChunks", config.Server{}, func(s piped) {
		feed := s.feed()
		head, err := http.ReadResponse(s.send(request(strings.Replace(feed, "GET", "HEAD", 1), admin)).in, &http.Request{Method: http.MethodHead})
		must(s.t, err)
		defer head.Body.Close()
		if head.Close {
			s.t.Error("the answer to HEAD was detached")
		}
		body := s.send(strings.Replace(request(feed, admin), "HTTP/1.1", "HTTP/1.0", 1)).answer(200)
		if line, err := bufio.NewReader(body).ReadString('\n'); line != ": keep-alive\n" {
			s.t.Errorf("an HTTP/1.0 body starts with %q, %v", line, err)
		}
	})
}

type wrapped struct{ http.ResponseWriter }

func (w wrapped) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func TestACrowdedServerStreamsOverTLS(t *testing.T) {
	for proto, detached := range map[string]bool{"HTTP/1.1": true, "HTTP/2.0": false} {
		t.Run(proto, func(t *testing.T) {
			lender := httptest.NewUnstartedServer(nil) // of a certificate, and a client that trusts it
			lender.EnableHTTP2 = !detached
			lender.StartTLS()
			defer lender.Close()
			relay, err := OpenRelay(config.Server{Listen: "127.0.0.1:0"}, nil)
			must(t, err)
			relay.tls, relay.crowd = lender.TLS.Clone(), -1
			large := strings.Repeat("x", 1<<20)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			served := make(chan error, 1)
			go func() {
				served <- relay.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					httpx.ServeStream(w, r, func(ctx context.Context, s *httpx.Stream) {
						_ = s.Flush()
						<-ctx.Done()
						_ = errors.Join(s.Add(nil, large), s.Flush())
					})
				}))
			}()
			response, err := lender.Client().Get(relay.URL())
			must(t, err)
			defer response.Body.Close()
			if response.Proto != proto || response.Close != detached {
				t.Errorf("the answer is %+v", response)
			}
			stop()
			if body, err := io.ReadAll(response.Body); err != nil || string(body) != `data: "`+large+"\"\n\n" {
				t.Errorf("read %d bytes, %v", len(body), err)
			}
			must(t, <-served)
		})
	}
}
