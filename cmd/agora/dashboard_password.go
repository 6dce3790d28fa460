package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// passwordSource is the terminal, or else the lines of stdin.
type passwordSource struct{ lines *bufio.Scanner }

func newPasswordSource() passwordSource {
	if cli.IsTerminal(os.Stdin) {
		return passwordSource{}
	}
	return passwordSource{bufio.NewScanner(textfile.Decode(os.Stdin))}
}

// ask returns the password that what describes.
func (s passwordSource) ask(ctx context.Context, what string) (string, error) {
	var password []byte
	var err error
	if s.lines == nil {
		password, err = cli.AskSecret(ctx, "Type the "+what+": ")
	} else {
		password, err = cli.Await(ctx, s.nextLine)
	}
	if err != nil {
		return "", fmt.Errorf("read the %s: %w", what, err)
	}
	return string(password), nil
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
