//go:build unix

package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// selfSigned writes a certificate and its key, and returns the flags to serve with them.
func selfSigned(t *testing.T, m proc.Machine, template *x509.Certificate) (certPath string, flags []string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	check.OK(t, err)
	template.NotAfter = time.Now().Add(time.Hour)
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check.OK(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check.OK(t, err)
	certPath = m.WriteFile("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})))
	m.WriteFile("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return certPath, []string{"agora", "start", "--tls-cert", "cert.pem", "--tls-key", "key.pem"}
}

func TestTLSForOtherMachines(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	cert, start := selfSigned(t, m, &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	server := m.Serve(start...)
	check.Contains(t, server.URL, "https://")
	far := proc.NewMachine(t).With("AGORA_SERVER_URL="+server.URL,
		"AGORA_API_TOKEN="+clientToken(m, "far"), "AGORA_NODE_API_TOKEN="+nodeToken(m, "far"))

	for _, command := range [][]string{{"agora", "run", "hello"}, {"agora", "node", "--id", "far"}} {
		check.Contains(t, far.Start(command...).Exits(3).Stderr.String(), "certificate", "--ca-cert")
	}
	far.Start("agora", "node", "--id", "far", "--agent", "upper=exec:tr a-z A-Z", "--ca-cert", cert).Stdout.Await("is online")
	check.Equal(t, "the answer", far.With("AGORA_CA_CERT="+cert).Run("agora", "run", "hello"), "HELLO\n")
}

func TestTLSForTheServersOwnHome(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	_, start := selfSigned(t, m, &x509.Certificate{DNSNames: []string{"agora.example"}})
	m.Serve(start...)
	check.Equal(t, "the CLI", m.Run("agora", "run", "hello"), "hello\n")
	check.Equal(t, "MCP", launchMCP(t, m, plainMCPSettings).ask("", "hello").Answer(), "hello")
}

// reverseProxy forwards to a server as a proxy for agora.example does.
func reverseProxy(t *testing.T, serverURL string) *httputil.ReverseProxy {
	target, err := url.Parse(serverURL)
	check.OK(t, err)
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.SetXForwarded()
			r.Out.Host = "agora.example"
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

func listen(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func TestBehindAReverseProxy(t *testing.T) {
	t.Parallel()
	behind := func(t *testing.T, settings string, flags ...string) (central, far proc.Machine, proxyURL string) {
		t.Parallel()
		central = proc.NewMachine(t)
		writeSettings(t, central, settings)
		proxyURL = listen(t, reverseProxy(t, central.Serve(append([]string{"agora", "start"}, flags...)...).URL))
		return central, proc.NewMachine(t).With("AGORA_SERVER_URL=" + proxyURL), proxyURL
	}
	t.Run("RefusedHostNamesTheFlag", func(t *testing.T) {
		central, far, _ := behind(t, "{}")
		run := far.With("AGORA_API_TOKEN="+clientToken(central, "far")).Start("agora", "run", "hello")
		check.Contains(t, run.Exits(1).Stderr.String(), `--allowed-host "agora.example"`)
	})
	for _, flag := range []string{"--allowed-host=agora.example", "--public-url=https://agora.example"} {
		t.Run(flag, func(t *testing.T) {
			central, far, proxyURL := behind(t, "{}", flag)
			token := clientToken(central, "far")
			far.With("AGORA_NODE_API_TOKEN="+nodeToken(central, "far")).Start("agora", "node", "--id", "far", "--agent", "upper=exec:tr a-z A-Z").Stdout.Await("is online")
			check.Equal(t, "the CLI", far.With("AGORA_API_TOKEN="+token).Run("agora", "run", "hello"), "HELLO\n")
			check.Equal(t, "MCP", dialMCP(t, proxyURL+"/mcp", token).ask("", "hello").Answer(), "HELLO")
		})
	}
	t.Run("AuthOffIsNotForProxiedCallers", func(t *testing.T) {
		_, far, _ := behind(t, authOff, "--allowed-host=agora.example")
		check.Contains(t, far.Start("agora", "run", "hello").Exits(1).Stderr.String(), "Set AGORA_API_TOKEN")
	})
}

func TestRunWhoseAnswerIsLostIsStoredOnce(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	proxy := reverseProxy(t, m.Serve("agora", "start", "--allowed-host=agora.example").URL)
	var creates atomic.Int32
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.Method == http.MethodPost && creates.Add(1) <= 2 {
			return errors.New("lost")
		}
		return nil
	}
	far := proc.NewMachine(t).With("AGORA_SERVER_URL="+listen(t, proxy), "AGORA_API_TOKEN="+clientToken(m, "far"))

	check.Equal(t, "the answer", far.Run("agora", "run", "hello"), "hello\n")
	check.Equal(t, "requests", creates.Load(), 3)
	check.Equal(t, "dispatches", len(dispatches(m)), 1)
}

func TestHomesTokenStaysWithItsServer(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	own := m.Serve("agora", "start")
	seen := make(chan string, 100)
	other := m.With("AGORA_SERVER_URL=" + listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization")
		http.NotFound(w, r)
	})))

	check.Contains(t, other.Start("agora", "agents").Exits(3).Stderr.String(), "AGORA_SERVER_URL")
	check.Equal(t, "the CLI's token", <-seen, "")
	launchMCP(t, other, plainMCPSettings).refusal(args{"action": "agents"})
	check.Equal(t, "agora mcp's token", <-seen, "")
	check.Equal(t, "its own server by name", m.With("AGORA_SERVER_URL="+own.URL+"/").Run("agora", "run", "hello"), "hello\n")

	own.Kill()
	refusal := m.Start("agora", "run", "hello").Exits(3).Stderr.String()
	check.Contains(t, refusal, "no Agora server is running", "agora start --home '"+m.Home+"'")
	if strings.Contains(refusal, own.URL) {
		t.Errorf("the dead server's address was tried: %s", refusal)
	}
}
