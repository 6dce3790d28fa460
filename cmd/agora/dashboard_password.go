package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/agora/agora/pkg/agora"
)

// passwordSource is the terminal, or else the lines of stdin.
type passwordSource struct{ lines *bufio.Scanner }

func newPasswordSource() passwordSource {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return passwordSource{}
	}
	return passwordSource{bufio.NewScanner(os.Stdin)}
}

// ask returns the password that what describes. An interrupt leaves the terminal as it was.
func (s passwordSource) ask(ctx context.Context, what string) (string, error) {
	read := s.nextLine
	if s.lines == nil {
		terminal := int(os.Stdin.Fd())
		state, err := term.GetState(terminal)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(os.Stderr, "Type the %s: ", what)
		defer fmt.Fprintln(os.Stderr)
		defer func() { _ = term.Restore(terminal, state) }()
		read = func() ([]byte, error) { return term.ReadPassword(terminal) }
	}
	var password []byte
	done := make(chan error, 1)
	go func() {
		var err error
		password, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("read the %s: %w", what, err)
		}
		return strings.TrimPrefix(string(password), "\ufeff"), nil // PowerShell starts a pipe with that mark
	}
}

func (s passwordSource) nextLine() ([]byte, error) {
	if s.lines.Scan() || s.lines.Err() != nil {
		return s.lines.Bytes(), s.lines.Err()
	}
	return nil, errors.New("stdin has ended; run this on a terminal, or pipe in one password to a line: an admin's if there is an admin, then the new one")
}

// askNew has a person type the password twice.
func (s passwordSource) askNew(ctx context.Context, username string) (string, error) {
	password, err := s.ask(ctx, "new password of "+username)
	if err == nil {
		err = agora.CheckPassword(password)
	}
	if err != nil || s.lines != nil {
		return password, err
	}
	again, err := s.ask(ctx, "same password again")
	if err == nil && again != password {
		err = errors.New("the two passwords differ; nothing was changed")
	}
	return password, err
}
