//go:build unix

package faults

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// The promises that a history is checked against.
const (
	nothingLost     = "nothing acknowledged is lost"
	onePerKey       = "one dispatch per key"
	everythingEnds  = "everything ends"
	oneResult       = "one result"
	fenceHolds      = "no accepted write after a newer claim"
	oneRun          = "an attempt runs once"
	streamsAreWhole = "no gap or repeat in a stream"
	readersAgree    = "readers agree"
	rightOutput     = "a result is its attempt's output"
	noSurprise      = "nothing unexpected"
)

type complain func(format string, args ...any)

var rules = map[string]func(*trace, complain){
	nothingLost:     checkNothingLost,
	onePerKey:       checkOnePerKey,
	everythingEnds:  checkEnds,
	oneResult:       checkOneResult,
	fenceHolds:      checkFence,
	oneRun:          checkOneRun,
	streamsAreWhole: checkStreams,
	readersAgree:    checkReadersAgree,
	rightOutput:     checkOutput,
}

type violation struct{ promise, key, detail string }

func (v violation) String() string { return fmt.Sprintf("%s: %s: %s", v.promise, v.key, v.detail) }

// check returns every broken promise in the history of a run that is over.
func (h *history) check() (found []violation) {
	for _, key := range slices.Sorted(maps.Keys(h.byKey)) {
		found = append(found, h.byKey[key].check()...)
	}
	for _, surprise := range h.surprises {
		found = append(found, violation{promise: noSurprise, detail: surprise})
	}
	return found
}

func (tr *trace) check() (found []violation) {
	for _, promise := range slices.Sorted(maps.Keys(rules)) {
		rules[promise](tr, func(format string, args ...any) {
			found = append(found, violation{promise, tr.Key, fmt.Sprintf(format, args...)})
		})
	}
	return found
}

func (tr *trace) logged(kind agora.EventType, attempt int) bool {
	return slices.ContainsFunc(ofType(tr.Log, kind), func(f frame) bool { return f.Event.Attempt == attempt })
}

// streams returns what every reader got, the one after the run last.
func (tr *trace) streams() [][]frame { return append(slices.Clone(tr.Readers), tr.Log) }

func checkNothingLost(tr *trace, complain complain) {
	for _, id := range tr.Acks {
		if !slices.ContainsFunc(tr.Stored, func(d agora.Dispatch) bool { return d.ID == id && d.Prompt == tr.request().Prompt }) {
			complain("%s was acknowledged, and is not stored", id)
		}
	}
	for _, refusal := range tr.Refusals {
		complain("%s", refusal)
	}
	for _, c := range tr.Claims {
		if !tr.logged(agora.EventStarted, c.Attempt) {
			complain("attempt %d was handed out, and is not in the log", c.Attempt)
		}
	}
	reported := map[int]int64{}
	for _, f := range slices.Concat(ofType(tr.Log, agora.EventText), ofType(tr.Log, agora.EventProgress)) {
		reported[f.Event.Attempt]++
	}
	for _, w := range tr.Writes {
		attempt := tr.attemptOf(w.Token)
		if w.Accepted && w.Events > reported[attempt] {
			complain("%d events of attempt %d were acknowledged, and the log has %d", w.Events, attempt, reported[attempt])
		}
		if w.Refusal == agora.ErrLate && !tr.logged(agora.EventLateResult, attempt) {
			complain("the late result of attempt %d is not in the log", attempt)
		}
	}
}

func checkOnePerKey(tr *trace, complain complain) {
	ids := slices.Clone(tr.Acks)
	for _, c := range tr.Claims {
		ids = append(ids, c.ID)
	}
	for _, d := range tr.Stored {
		ids = append(ids, d.ID)
	}
	if slices.Sort(ids); len(slices.Compact(slices.Clone(ids))) > 1 {
		complain("the key stands for %v", slices.Compact(ids))
	}
}

func checkEnds(tr *trace, complain complain) {
	if len(tr.Acks) == 0 {
		complain("it was never acknowledged")
	}
	for _, d := range tr.Stored {
		if !d.Status.Terminal() {
			complain("it is still %s", d.Status)
		}
	}
	for i, stream := range tr.streams() {
		if ends := ofType(stream, agora.EventFinished); len(ends) == 0 || ends[0].Event.Outcome == nil {
			complain("reader %d got no result", i)
		}
	}
}

// result returns the first finished event in the log, if it has its outcome.
func (tr *trace) result() (agora.Event, bool) {
	if ends := ofType(tr.Log, agora.EventFinished); len(ends) > 0 && ends[0].Event.Outcome != nil {
		return ends[0].Event, true
	}
	return agora.Event{}, false
}

func checkOneResult(tr *trace, complain complain) {
	var told []agora.Outcome
	for i, stream := range tr.streams() {
		ended := false
		for _, f := range stream {
			if ended && f.Event.Type != agora.EventLateResult {
				complain("reader %d got a %s event after the result", i, f.Event.Type)
			}
			if f.Event.Type == agora.EventFinished && f.Event.Outcome != nil {
				ended, told = true, append(told, *f.Event.Outcome)
			}
		}
	}
	for _, c := range tr.Cancels {
		told = append(told, c.Outcome)
	}
	for _, d := range tr.Stored {
		told = append(told, d.Outcome)
	}
	end, ok := tr.result()
	if !ok {
		return
	}
	for _, o := range told {
		if o.Status != end.Outcome.Status || o.Answer() != end.Outcome.Answer() || o.Error != end.Outcome.Error {
			complain("it ended both %s with %q and %s with %q", end.Outcome.Status, end.Outcome.Answer(), o.Status, o.Answer())
		}
	}
	for _, w := range tr.Writes {
		if attempt := tr.attemptOf(w.Token); w.Kind == complete && w.Accepted && (attempt != end.Attempt || w.Status != end.Outcome.Status) {
			complain("attempt %d was told that it %s, but the result is %s in attempt %d", attempt, w.Status, end.Outcome.Status, end.Attempt)
		}
	}
}

// superseded reports whether anyone had been told of a newer attempt before w was sent.
func (tr *trace) superseded(w write) bool {
	attempt := tr.attemptOf(w.Token)
	return slices.ContainsFunc(tr.Claims, func(c claim) bool { return c.Attempt > attempt && c.At < w.Sent }) ||
		slices.ContainsFunc(tr.shown(agora.EventStarted), func(f frame) bool { return f.Event.Attempt > attempt && f.At < w.Sent })
}

// endedBefore reports whether anyone had been told of the end before w was sent.
func (tr *trace) endedBefore(w write) bool {
	return slices.ContainsFunc(tr.Cancels, func(c cancellation) bool { return c.At < w.Sent }) ||
		slices.ContainsFunc(tr.shown(agora.EventFinished), func(f frame) bool { return f.At < w.Sent })
}

func checkFence(tr *trace, complain complain) {
	for _, w := range tr.Writes {
		switch {
		case !w.Accepted:
		case tr.superseded(w):
			complain("%s of attempt %d was accepted after a newer claim", w.Kind, tr.attemptOf(w.Token))
		case w.Kind != complete && tr.endedBefore(w): // the winner may repeat its result
			complain("%s of attempt %d was accepted after the end", w.Kind, tr.attemptOf(w.Token))
		}
	}
}

func checkOneRun(tr *trace, complain complain) {
	tokens := map[int]string{}
	for _, c := range tr.Claims {
		if token, ok := tokens[c.Attempt]; ok && token != c.Token {
			complain("attempt %d was handed out with two tokens", c.Attempt)
		}
		if tokens[c.Attempt] = c.Token; c.Attempt > tr.MaxAttempts {
			complain("attempt %d is past the cap of %d", c.Attempt, tr.MaxAttempts)
		}
	}
	for i, attempt := range tr.Runs {
		if slices.Contains(tr.Runs[:i], attempt) {
			complain("the agent was started twice for attempt %d", attempt)
		}
	}
}

func checkStreams(tr *trace, complain complain) {
	for i, stream := range tr.streams() {
		for n, f := range stream {
			if want := int64(n + 1); f.ID != want || f.Event.Seq != want {
				complain("frame %d of reader %d has id %d and event %d", want, i, f.ID, f.Event.Seq)
				break
			}
		}
	}
}

func checkReadersAgree(tr *trace, complain complain) {
	for i, stream := range tr.Readers {
		for _, f := range stream {
			if !slices.ContainsFunc(tr.Log, func(stored frame) bool { return stored.ID == f.ID && reflect.DeepEqual(stored.Event, f.Event) }) {
				complain("reader %d got %s, which is not in the log", i, agora.ObjectOf(f.Event))
			}
		}
	}
}

func checkOutput(tr *trace, complain complain) {
	current, text := 0, "" // as a reader shows it
	for _, f := range tr.Log {
		switch e := f.Event; e.Type {
		case agora.EventStarted:
			if current, text = current+1, ""; e.Attempt != current {
				complain("start number %d is attempt %d", current, e.Attempt)
			}
		case agora.EventText:
			if text += e.Text; e.Attempt != current || !strings.HasPrefix(tr.output(current), text) {
				complain("attempt %d shows %q", current, text)
			}
		case agora.EventLateResult:
			if e.Outcome.Status == agora.Completed && e.Outcome.Answer() != tr.output(e.Attempt) {
				complain("the late answer of attempt %d is %q", e.Attempt, e.Outcome.Answer())
			}
		}
	}
	end, ok := tr.result()
	if !ok {
		return
	}
	o := end.Outcome
	delivered := slices.Contains(tr.Runs, current) && text == tr.output(current) &&
		tr.sentResult(current, func(w write) bool { return w.Status == o.Status })
	var explained bool
	switch o.Status {
	case agora.Completed:
		explained = delivered && tr.Kind != failing && o.Answer() == text
	case agora.Failed:
		gaveUp := delivered && strings.Contains(string(o.Error), fmt.Sprintf("%s attempt %d gave up", tr.Key, current))
		explained = gaveUp || strings.HasPrefix(string(o.Error), fmt.Sprintf("attempt %d of %d was lost", current, tr.MaxAttempts)) && current == tr.MaxAttempts
	case agora.Cancelled:
		explained = tr.CancelSent
	}
	if !explained {
		complain("attempt %d streamed %q, and ended %s with answer %q and error %q", current, text, o.Status, o.Answer(), o.Error)
	}
}
