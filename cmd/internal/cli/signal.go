package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// stopSignals are the signals that ask a program to end.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// Shutdown returns two contexts: drain ends at the first stop signal, and abort
// at the second. A third kills the process. After Ctrl-C, the cause of drain is
// [ErrInterrupted].
func Shutdown(parent context.Context) (drain, abort context.Context) {
	abort, stop := context.WithCancel(parent)
	drain, startDrain := context.WithCancelCause(abort)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, stopSignals()...)
	go func() {
		if <-signals == os.Interrupt {
			startDrain(ErrInterrupted)
		}
		startDrain(nil)
		<-signals
		stop()
		signal.Stop(signals)
	}()
	return drain, abort
}

// Stopped returns the error for all-or-nothing work that ran under the drain
// context of [Shutdown]. If a signal ended the work, it says so in place of err.
func Stopped(drain context.Context, err error) error {
	const message = "stopped before the end, so nothing was changed"
	switch {
	case err == nil || drain.Err() == nil:
		return err
	case errors.Is(context.Cause(drain), ErrInterrupted):
		fmt.Fprintln(os.Stderr, message)
		return ErrInterrupted
	default:
		return errors.New(message)
	}
}
