package extension

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/acp"
	"github.com/agora/agora/pkg/runtime/command"
)

// dirVariable tells an extension's command where its files are.
const dirVariable = "AGORA_EXTENSION_DIR"

// Package is a package, unpacked into a private folder. It is the
// [conformance.Runtime] of its command.
type Package struct {
	Entry
	home string       // holds the files, a scratch workspace and the lock
	lock *flock.Flock // marks home as in use
}

// Unpack puts a package into a new folder under parent, which must be for
// nothing else, and clears away the folders that dead processes left there. It
// verifies nothing; see [Load]. The caller must Close the package.
func Unpack(pkg io.Reader, parent string) (_ *Package, err error) {
	p, err := reserve(parent)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	if err := errors.Join(os.Mkdir(p.files(), 0o700), os.Mkdir(p.scratch(), 0o700)); err != nil {
		return nil, err
	}
	if err := unpack(pkg, p.files()); err != nil {
		return nil, err
	}
	if p.Entry, err = ReadEntry(os.DirFS(p.files())); errors.Is(err, fs.ErrNotExist) {
		err = errNotAPackage
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// reserve returns a package with an empty, locked folder.
func reserve(parent string) (*Package, error) {
	parent, err := filepath.Abs(parent)
	if err == nil {
		err = os.MkdirAll(parent, 0o700)
	}
	if err != nil {
		return nil, err
	}
	old, _ := os.ReadDir(parent)
	for _, d := range old {
		if abandoned := packageAt(filepath.Join(parent, d.Name())); d.IsDir() {
			if free, _ := abandoned.lock.TryLock(); free {
				abandoned.Close()
			}
		}
	}
	// The lock comes first, so that nobody takes the new folder for abandoned.
	p := packageAt(filepath.Join(parent, rand.Text()))
	if err := p.lock.Lock(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(p.home, 0o700); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func packageAt(home string) *Package { return &Package{home: home, lock: flock.New(home + ".lock")} }

func (p *Package) files() string   { return filepath.Join(p.home, topFolder) }
func (p *Package) scratch() string { return filepath.Join(p.home, "scratch") }

// Close deletes the unpacked files. What it cannot, a later [Unpack] will.
func (p *Package) Close() {
	_ = os.RemoveAll(p.home)
	_ = p.lock.Close()
	_ = os.Remove(p.lock.Path())
}

// Extension returns the package as something to check.
func (p *Package) Extension() conformance.Extension {
	e := conformance.Extension{Shape: p.Shape, Version: p.Version}
	if len(p.Command) > 0 {
		e.Runtime = p
	}
	return e
}

// agent returns the runtime of one of the package's agents.
func (p *Package) agent(agentRef string) runtime.Runtime {
	if len(p.ACPAgents) > 0 {
		return acp.Of(p.program(), acp.Options{})
	}
	return command.Of(p.program("execute", agentRef))
}

// Features returns what the package's agents can be relied on for.
func (p *Package) Features() []agora.Feature {
	if len(p.ACPAgents) > 0 {
		return acp.Features("")
	}
	return nil
}

// program returns the maker of the entry's command, with more arguments.
func (p *Package) program(args ...string) func() *exec.Cmd {
	var words []string
	for _, word := range p.Command {
		if strings.HasPrefix(word, "./") {
			word = filepath.Join(p.files(), word)
		}
		words = append(words, word)
	}
	words = append(words, args...)
	return func() *exec.Cmd {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Env = append(os.Environ(), dirVariable+"="+p.files())
		return cmd
	}
}

// Describe implements [conformance.Runtime].
func (p *Package) Describe(ctx context.Context) (conformance.Description, error) {
	if len(p.ACPAgents) > 0 {
		return conformance.Description{Protocol: conformance.RuntimeProtocol, Agents: p.ACPAgents, Cancel: true}, nil
	}
	var d conformance.Description
	out, err := p.output(ctx, command.Of(p.program("describe")), runtime.Job{})
	if err != nil {
		return d, err
	}
	if err := agora.DecodeJSON([]byte(out), &d); err != nil {
		return d, fmt.Errorf("its output: %s", strings.TrimPrefix(err.Error(), "body "))
	}
	return d, nil
}

// Execute implements [conformance.Runtime]. The run is outside any dispatch, in an empty folder.
func (p *Package) Execute(ctx context.Context, agentRef, prompt string) (string, error) {
	const name = "conformance"
	job := runtime.Job{
		Request:    agora.Request{Prompt: prompt, RuntimeTargetRef: agora.TargetRef(name, agentRef)},
		DispatchID: name, NodeID: name, AgentRef: agentRef, Attempt: 1,
	}
	answer, err := p.output(ctx, p.agent(agentRef), job)
	if errors.Is(err, command.ErrKilled) {
		err = conformance.ErrForced
	}
	return answer, err
}

func (p *Package) output(ctx context.Context, run runtime.Runtime, job runtime.Job) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &collector{overflow: stop}
	job.Dir = p.scratch()
	_, err := run.Run(ctx, job, out)
	return out.text.String(), err
}

// collector gathers a run's text.
type collector struct {
	runtime.Unattended
	mu       sync.Mutex
	text     strings.Builder
	overflow context.CancelCauseFunc
}

func (c *collector) Emit(e agora.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.text.Len() > agora.MaxAnswerBytes {
		c.overflow(fmt.Errorf("it wrote more than %d MiB", agora.MaxAnswerBytes>>20))
	} else if e.Type == agora.EventText {
		c.text.WriteString(e.Text)
	}
}
