// Command agents is `agora start` with default settings and one agent, which
// follows package script. It prints {"url": ...}.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"runtime/pprof"

	"github.com/spf13/pflag"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/gcfloor"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/testdata/bench/script"
)

func main() {
	settings := config.Settings{Node: app.NodeDefaults()}
	settings.ServerFlags(pflag.CommandLine)
	settings.NodeFlags(pflag.CommandLine)
	home := pflag.String("home", "", "the home")
	profile := pflag.String("profile", "", "when interrupted, write `PREFIX`.cpu and PREFIX.allocs, and exit")
	pflag.Parse()
	if *profile != "" {
		go func() {
			if err := profileUntilInterrupt(*profile); err != nil {
				log.Fatal(err)
			}
			os.Exit(0)
		}()
	}
	log.Fatal(serve(context.Background(), *home, &settings))
}

func serve(ctx context.Context, dir string, settings *config.Settings) error {
	home, err := config.FindHome(dir)
	if err != nil {
		return err
	}
	if err := settings.Load(home, pflag.CommandLine); err != nil {
		return err
	}
	worker, err := app.NodeOptions(home, app.LocalNode, settings.Node, slog.Default())
	if err != nil {
		return err
	}
	worker.Agents = []node.Agent{{Agent: agora.Agent{AgentRef: "scripted"}, Runtime: runtime.Func(follow)}}
	tenancy, err := home.Occupy(settings)
	if err != nil {
		return err
	}
	defer tenancy.Close()
	running, err := app.Open(ctx, tenancy.Server, worker, slog.Default())
	if err != nil {
		return err
	}
	gcfloor.Keep()
	return running.Run(ctx, func() error {
		_, err := fmt.Printf("{\"url\":%q}\n", running.URL())
		return err
	})
}

func follow(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	if job.Prompt == script.Hold {
		<-ctx.Done()
		return runtime.Result{}, ctx.Err()
	}
	chunks, ok := script.Chunks(job.Prompt)
	if !ok {
		return runtime.Result{Answer: job.Prompt}, nil
	}
	for chunk := range chunks {
		sink.Emit(runtime.Text(chunk))
	}
	return runtime.Result{}, nil
}

func profileUntilInterrupt(prefix string) error {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cpu, err := os.Create(prefix + ".cpu")
	if err != nil {
		return err
	}
	allocs, err := os.Create(prefix + ".allocs")
	if err != nil {
		return err
	}
	if err := pprof.StartCPUProfile(cpu); err != nil {
		return err
	}
	<-interrupted.Done()
	pprof.StopCPUProfile()
	return errors.Join(pprof.Lookup("allocs").WriteTo(allocs, 0), cpu.Close(), allocs.Close())
}
