package acp

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/command"
	"github.com/agora/agora/pkg/runtime/proctree"
)

// grace is how long an agent gets to do what it is asked before it is killed.
const grace = 2 * time.Second

// process is a running agent and our ends of its pipes.
type process struct {
	tree          *proctree.Tree
	stdin, stdout *os.File
	// stderr is the end of what the agent wrote there, and stray the end of what
	// it wrote to stdout that is not ACP.
	stderr, stray command.Tail
	// release ends the tree and waits for the last of stderr.
	release func()
}

func startProcess(cmd *exec.Cmd, job runtime.Job) (*process, error) {
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer closeAll(inR, outW, errW)
	p := &process{stdin: inW, stdout: outR}
	err := errors.Join(inErr, outErr, errErr)
	if err != nil {
		err = runtime.Fail(agora.FailAgentStart, err)
	} else {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW
		p.tree, err = command.Start(cmd, job)
	}
	if err != nil {
		closeAll(inW, outR, errR)
		return nil, err
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(&p.stderr, errR) // a pipe fails only by being closed
	}()
	p.release = sync.OnceFunc(func() {
		if job.Step != nil {
			_ = p.tree.Kill() // no daemon outlives a step's checkout
		}
		_ = p.tree.Close() // at worst a record is left, which the next start clears
		command.ClosedWithin(drained, grace/8)
		closeAll(inW, outR, errR)
	})
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// stop ends the agent. Done gently, it may first save its session and leave by
// itself, and its daemons are spared.
func (p *process) stop(gently bool) {
	p.stdin.Close()
	if !gently || !command.ClosedWithin(p.tree.Exited(), grace) {
		_ = p.tree.Kill() // the job's outcome stands either way
	}
	p.release()
}
