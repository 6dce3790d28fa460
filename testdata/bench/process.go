package main

import (
	"bufio"
	"context"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// programs are the paths of what every measurement needs.
type programs struct{ agora string }

// build compiles Agora in its own module, so that it has its own dependencies.
func build(ctx context.Context, dir string) (programs, error) {
	program, err := compile(ctx, dir, "../..", "./cmd/agora")
	return programs{agora: program}, err
}

// compile builds a module's package into dir, and returns the program's path.
func compile(ctx context.Context, dir, module, pkg string) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "-C", module, "build", "-o", dir, pkg).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build %s (run the benchmark as `go -C testdata/bench run .`): %w\n%s", pkg, err, out)
	}
	return filepath.Join(dir, filepath.Base(pkg)), nil
}

// server is a running contender.
type server struct {
	address string // host:port, on loopback
	token   string // the bearer of the load, if the server takes one
	cmd     *exec.Cmd
	logPath string

	started    time.Time
	readyAfter time.Duration // set by those who time the start
	profiling  bool          // it writes its profiles when interrupted
}

const startTimeout = 30 * time.Second

// startServer runs a program in dir until it prints {"url": ...}.
func startServer(ctx context.Context, dir string, env []string, program string, args ...string) (*server, error) {
	log, err := os.CreateTemp(dir, "stderr-")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	s := &server{cmd: exec.CommandContext(ctx, program, args...), logPath: log.Name()}
	s.cmd.Dir, s.cmd.Stderr = dir, log
	s.cmd.Env = append(slices.DeleteFunc(os.Environ(), isTuning), env...)
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.started = time.Now()
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	giveUp := time.AfterFunc(startTimeout, func() { _ = s.cmd.Process.Kill() })
	defer giveUp.Stop()
	line, _ := bufio.NewReader(stdout).ReadBytes('\n')
	if s.address, err = loopbackAddress(line); err != nil {
		s.kill()
		return nil, s.withLog(err)
	}
	return s, nil
}

// isTuning reports whether an inherited variable would change a server's defaults.
func isTuning(variable string) bool {
	return slices.ContainsFunc([]string{"AGORA_", "GOGC=", "GOMEMLIMIT=", "NODE_OPTIONS="}, func(prefix string) bool {
		return strings.HasPrefix(variable, prefix)
	})
}

func loopbackAddress(readyLine []byte) (string, error) {
	var ready struct {
		URL string `json:"url"`
	}
	if err := json.Unmarshal(readyLine, &ready); err != nil {
		return "", fmt.Errorf("the server printed %q in place of its URL", readyLine)
	}
	address, err := netip.ParseAddrPort(strings.TrimPrefix(ready.URL, "http://"))
	if err != nil || !address.Addr().IsLoopback() {
		return "", fmt.Errorf("the server is at %s, but the benchmark sends only plain HTTP to loopback", ready.URL)
	}
	return address.String(), nil
}

// kill ends the server with no chance to save anything. It may be repeated.
func (s *server) kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

// withLog adds the end of the server's stderr to err.
func (s *server) withLog(err error) error {
	log, _ := os.ReadFile(s.logPath)
	return fmt.Errorf("%w\n%s", err, log[max(0, len(log)-2000):])
}
