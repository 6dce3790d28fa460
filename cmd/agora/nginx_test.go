//go:build unix

package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

const publicHost = "agora.example.com"

// nginxMain is what Debian's nginx.conf supplies around a site, kept inside one folder.
const nginxMain = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	%s
}`

// startNginx runs a site in front of a server. It listens on a socket file, since
// nginx cannot pick a port, and the transport sends every request there.
func startNginx(t *testing.T, m proc.Machine, nginx, site, serverURL string) *http.Transport {
	t.Helper()
	dir, err := os.MkdirTemp("", "agora-nginx") //nolint:usetesting // a socket's path must be short
	check.OK(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	cert, _ := selfSigned(t, m, &x509.Certificate{DNSNames: []string{publicHost}})
	for written, actual := range map[string]string{
		"listen 443": "listen unix:" + socket, "127.0.0.1:18008": strings.TrimPrefix(serverURL, "http://"), "/etc/ssl/agora": m.Dir,
	} {
		check.Contains(t, site, written)
		site = strings.ReplaceAll(site, written, actual)
	}
	running := m.Start(nginx, "-p", dir, "-e", "stderr", "-c", m.WriteFile("nginx.conf", fmt.Sprintf(nginxMain, site)))
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	check.Eventually(t, "nginx listens", func() bool {
		conn, err := dial(t.Context(), "", "")
		return !running.Running() || (err == nil && conn.Close() == nil)
	})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(read(t, cert))
	return &http.Transport{DialContext: dial, TLSClientConfig: &tls.Config{RootCAs: roots}}
}

func TestTheManualsNginxSite(t *testing.T) {
	t.Parallel()
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		t.Skip("nginx is not on the PATH (Debian: apt-get install nginx)")
	}
	manual := string(read(t, filepath.Join(proc.Root(t), "docs", "operations.md")))
	site := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindStringSubmatch(manual)[1]
	readTimeout, err := time.ParseDuration(regexp.MustCompile(`proxy_read_timeout (\w+);`).FindStringSubmatch(site)[1])
	if err != nil || readTimeout <= agora.MaxWait {
		t.Errorf("proxy_read_timeout is %s (%v), and the server holds requests for %s", readTimeout, err, agora.MaxWait)
	}
	for name, http2 := range map[string]bool{"HTTP1": false, "HTTP2": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const url = "https://" + publicHost
			m := proc.NewMachine(t).With(regexp.MustCompile(`AGORA_PUBLIC_URL=[\w:/.]+`).FindString(manual))
			server := m.Serve("agora", "start", "--no-node")
			transport := startNginx(t, m, nginx, site, server.URL)
			transport.ForceAttemptHTTP2 = http2
			web := &http.Client{Transport: transport}
			connect := func(token string) *client.Client {
				c, err := client.New(url, token, &client.Options{HTTPClient: web})
				check.OK(t, err)
				return c
			}

			ready, err := web.Get(url + "/ready")
			check.OK(t, err)
			ready.Body.Close()
			if ready.StatusCode != http.StatusOK || (ready.ProtoMajor == 2) != http2 {
				t.Fatalf("/ready = %s over %s", ready.Status, ready.Proto)
			}
			card, err := agentcard.NewResolver(web).Resolve(t.Context(), url)
			check.OK(t, err)
			check.Contains(t, card.SupportedInterfaces[0].URL, url)
			workThrough(t, connect(clientToken(m, "caller")), connect(nodeToken(m, "far")))
		})
	}
}

// workThrough takes a dispatch from a held claim, through a live stream, to a large result.
func workThrough(t *testing.T, caller, node agora.Service) {
	ctx, cancel := context.WithTimeout(t.Context(), proc.Patience)
	defer cancel()
	beat := testkit.Heartbeat("far")
	check.OK(t, check.Err(node.NodeHeartbeat(ctx, beat)))

	claim := agora.DispatchClaimParams{NodeID: "far", InstanceID: beat.InstanceID, WaitMS: 500}
	asked := time.Now()
	if claims, err := node.DispatchClaim(ctx, claim); err != nil || claims.Dispatch != nil || time.Since(asked) < 500*time.Millisecond {
		t.Fatalf("a claim with no work = %+v, %v after %s", claims, err, time.Since(asked))
	}
	sent := make(chan error, 1)
	go func() {
		sent <- check.Err(caller.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}}))
	}()
	claim.WaitMS = int(agora.MaxWait.Milliseconds())
	claims, err := node.DispatchClaim(ctx, claim)
	check.OK(t, errors.Join(err, <-sent))
	fence := claims.Dispatch.Fence()

	// The node takes each step only once the reader has the last, so any buffering stalls them both.
	outcome := testkit.Answer(strings.Repeat("\x01", agora.MaxAnswerBytes)) // 12 MiB as JSON
	var got string
	for events, err := range caller.DispatchFollow(ctx, agora.DispatchFollowParams{ID: fence.ID}) {
		check.OK(t, err)
		switch last := events[len(events)-1]; {
		case last.Outcome != nil:
			got = last.Outcome.Answer()
		case last.Seq < 4:
			report := agora.Report{Offset: last.Seq - 1, Events: []agora.Event{{Type: agora.EventText, Text: "word"}}}
			check.OK(t, check.Err(node.DispatchReport(ctx, agora.DispatchReportParams{Fence: fence, Report: report})))
		default:
			check.OK(t, check.Err(node.DispatchComplete(ctx, agora.DispatchCompleteParams{Fence: fence, Outcome: outcome, Brief: true})))
		}
	}
	if got != outcome.Answer() {
		t.Errorf("the answer has %d bytes, want %d", len(got), len(outcome.Answer()))
	}
}
