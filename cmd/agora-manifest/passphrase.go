package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/textfile"
)

const passphraseVariable = "AGORA_KEY_PASSPHRASE"

// passphraseSource is where a key's passphrase comes from. It is never an
// argument, which other users of the machine could see.
type passphraseSource struct{ file string }

func (s *passphraseSource) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.file, "passphrase-file", "", "read the key's passphrase from the first line of `FILE` (default $"+passphraseVariable+")")
}

// given returns the passphrase in the file or the variable, or none.
func (s *passphraseSource) given() ([]byte, error) {
	if s.file == "" {
		return []byte(os.Getenv(passphraseVariable)), nil
	}
	text, err := textfile.Read(s.file)
	if err != nil {
		return nil, err
	}
	line, _, _ := bytes.Cut(text, []byte("\n"))
	if line = bytes.TrimSuffix(line, []byte("\r")); len(line) == 0 {
		return nil, fmt.Errorf("the first line of %s is empty", s.file)
	}
	return line, nil
}

func askPassphrase(prompt string) ([]byte, error) {
	if !cli.IsTerminal(os.Stdin) {
		return nil, errors.New("there is no terminal to ask for the passphrase on; use --passphrase-file or " + passphraseVariable)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	passphrase, err := cli.AskSecret(ctx, prompt)
	if ctx.Err() != nil {
		return nil, cli.ErrInterrupted
	}
	if err == nil && len(passphrase) == 0 {
		err = errors.New("the passphrase is empty")
	}
	return passphrase, err
}

func askNewPassphrase() ([]byte, error) {
	first, err := askPassphrase("New passphrase: ")
	if err != nil {
		return nil, err
	}
	second, err := askPassphrase("The same again: ")
	if err == nil && !bytes.Equal(first, second) {
		err = errors.New("the two passphrases differ")
	}
	return first, err
}
