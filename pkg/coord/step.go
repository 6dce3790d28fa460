package coord

import (
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
)

// This file carries out what decide says. Every step is part of one [hub.Tx], whose
// lock keeps out the steps of other servers.

// step makes the move that is due, if any, and reports whether there was one. The
// caller saves the record.
func (r *record) step(tx *hub.Tx) (moved bool, err error) {
	if working(r.Run) {
		end := decide(r.Run, agora.Synthesis{}, tx.Now())
		if end == nil {
			return false, nil
		}
		return true, r.interrupt(tx, *end)
	}
	if err := r.compareAnswers(tx); err != nil {
		return false, err
	}
	var synthesis agora.Synthesis
	if r.Synthesis != nil {
		synthesis = *r.Synthesis
	}
	end := decide(r.Run, synthesis, tx.Now())
	if end == nil {
		if end, err = r.startSecondRound(tx); err != nil {
			return false, err
		}
	}
	if end != nil {
		return true, r.conclude(tx, *end)
	}
	r.Status = agora.RunVerifying
	r.saveSynthesis(tx)
	return true, nil
}

// interrupt ends a run whose members may be at work, with what they have so far.
func (r *record) interrupt(tx *hub.Tx, end stop) error {
	if err := r.dismiss(tx, end.reason); err != nil {
		return err
	}
	if err := r.compareAnswers(tx); err != nil {
		return err
	}
	return r.conclude(tx, end)
}

// compareAnswers is the one part of a step that reads the answers, once a round.
func (r *record) compareAnswers(tx *hub.Tx) error {
	if _, err := r.readResults(tx.Hub, tx); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Members, completed) {
		r.Synthesis = new(synthesize(r.Members))
	}
	return nil
}

func (r *record) saveSynthesis(tx *hub.Tx) {
	if r.Synthesis != nil {
		r.savePart(tx.Tx, synthesisPart(r.Status), r.Synthesis)
	}
}

// conclude ends a run whose members have ended and been synthesized.
func (r *record) conclude(tx *hub.Tx, end stop) error {
	r.stop(end, tx.Now())
	r.saveSynthesis(tx)
	for i := range r.Members {
		r.Members[i].ObservationRecordedAt = tx.Now()
	}
	return observe(tx, r.Run)
}

func (r *record) stop(end stop, now agora.Time) {
	r.Status, r.StopCode, r.StopReason, r.CompletedAt = end.status, end.code, agora.Optional(end.reason), now
}

// abandon fails a run that could not be stepped. It does as little as it can, so
// as not to meet the same fault.
func abandon(tx *hub.Tx, id string, cause error) error {
	r, err := readRecord(tx, id)
	if err != nil || !r.isLive() {
		return err
	}
	reason := "the run could not go on: " + agora.Public(cause).Message
	if err := r.dismiss(tx, reason); err != nil {
		return err
	}
	r.Synthesis = nil
	r.stop(stop{agora.RunFailed, agora.StopInternal, reason}, tx.Now())
	r.save(tx.Tx)
	return nil
}
