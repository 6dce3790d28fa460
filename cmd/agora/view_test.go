//go:build unix

package main

import (
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestAnAnswerThatWasCutIsPrintedFromItsAttemptsLog(t *testing.T) {
	t.Parallel()
	s := testkit.StartStore(t)
	w := s.Worker("box")
	_, err := s.Admin().DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "x"}})
	check.OK(t, err)
	w.Report(w.Claim(), agora.Event{Type: agora.EventText, Text: "of the lost attempt"})
	s.Advance(time.Hour)
	w = s.Worker("box")
	d := w.Claim()
	w.Report(d, agora.Event{Type: agora.EventText, Text: "the start"}, agora.Event{Type: agora.EventThinking, Text: "hmm"},
		agora.Event{Type: agora.EventText, Text: " and the rest"})
	outcome := testkit.Answer("the start")
	outcome.ResultEnvelope.Truncated = true
	_, err = w.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: outcome})
	check.OK(t, err)

	m := proc.NewMachine(t).With("AGORA_SERVER_URL="+s.URL, "AGORA_API_TOKEN="+s.AdminToken)
	check.Equal(t, "the answer", m.Run("agora", "follow", d.ID), "the start and the rest\n")
}
