package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
)

func (p *program) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, server, tokens, nodes, agents and DSH plugins, and name each fix",
		Long: `Check the settings, server, tokens, nodes, agents and DSH plugins, and name each fix.
It changes nothing and runs no agent. It exits 1 if a check fails; warnings do not count.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := p.attachOptions()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), 10*time.Second)
			defer cancel()
			e := &examination{opts: opts, self: invocation(opts.Home)}
			e.run(ctx)
			if err := p.Print(e.findings, e.text()); err != nil {
				return err
			}
			if slices.ContainsFunc(e.findings, func(f finding) bool { return f.Status == fail }) {
				return errors.New("some checks failed")
			}
			return nil
		},
	}
}

type verdict string

const (
	pass verdict = "ok"
	warn verdict = "warn"
	fail verdict = "fail"
)

// finding is the result of one check.
type finding struct {
	Check   string  `json:"check"`
	Status  verdict `json:"status"`
	Message string  `json:"message"`
	Fix     string  `json:"fix,omitzero"`
}

func (e *examination) report(status verdict, check, message, fix string) {
	e.findings = append(e.findings, finding{check, status, message, fix})
}

func (e *examination) text() string {
	var lines []string
	for _, f := range e.findings {
		lines = append(lines, fmt.Sprintf("%-5s %-11s %s", f.Status, f.Check, f.Message))
		if f.Fix != "" {
			lines = append(lines, fmt.Sprintf("%17s Fix: %s", "", f.Fix))
		}
	}
	return action.Sanitize(strings.Join(lines, "\n"))
}
