package gac

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
)

const (
	agreeLabel  = "Agree"
	refuseLabel = "Do not agree"
)

// dialogHeadings has the kinds of consent that may be given in DSH's dialog.
var dialogHeadings = map[agora.ConsentKind]string{
	agora.ConsentEscalation:  "Run this change as a governed task?",
	agora.ConsentDowngrade:   "Let this change go on with less process?",
	agora.ConsentRequirement: "Is this the requirement that you want met?",
}

// question is in the form of DSH's userQuestions service. Detail is Markdown.
type question struct {
	ID       string   `json:"id"`
	Header   string   `json:"header"`
	Question string   `json:"question"`
	Detail   string   `json:"detail"`
	Options  []option `json:"options"`
}

type option struct {
	Label string `json:"label"`
}

// ask puts a consent to the user of a session, and returns once it is settled, in
// the dialog or on the dashboard. After an error it is still open.
func (p *plugin) ask(ctx context.Context, sessionID string, consent agora.Consent) error {
	heading, allowed := dialogHeadings[consent.Kind]
	if !allowed {
		return errors.New("this is decided only on the dashboard")
	}
	open, closeDialog := context.WithCancelCause(ctx)
	defer closeDialog(nil)
	go func() { closeDialog(p.awaitSettled(open, consent)) }()

	var given struct {
		Answers []bridge.Answer `json:"answers"`
	}
	err := p.host.Call(open, "gac/ask", map[string]any{"sessionId": sessionID, "question": question{
		ID: consent.ID, Header: "Governed change", Question: heading, Detail: plainMarkdown(consent.Text),
		Options: []option{{agreeLabel}, {refuseLabel}},
	}}, &given)
	if errors.Is(context.Cause(open), errSettled) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = p.app.As(agora.DialogUser()).ConsentDecide(context.WithoutCancel(ctx), decisionOf(consent.ID, given.Answers))
	if errors.Is(err, agora.ErrConflict) {
		return nil // the dashboard was first
	}
	return err
}

var errSettled = errors.New("the consent has been settled")

// awaitSettled returns errSettled, unless ctx ends or the store fails.
func (p *plugin) awaitSettled(ctx context.Context, consent agora.Consent) (err error) {
	for consent.Status == agora.AskOpen {
		if consent, err = p.store.ConsentGet(ctx, agora.ConsentGetParams{ID: consent.ID, WaitMS: waitMS}); err != nil {
			return err
		}
	}
	return errSettled
}

// decisionOf takes only the one option, with no words of the user's own, for consent.
func decisionOf(id string, answers []bridge.Answer) agora.ConsentDecideParams {
	decision := agora.ConsentDecideParams{ID: id, Verdict: agora.Deny}
	if len(answers) != 1 || answers[0].ID != id {
		return decision
	}
	words := strings.TrimSpace(answers[0].Custom)
	if words == "" && slices.Equal(answers[0].Selected, []string{agreeLabel}) {
		decision.Verdict = agora.Allow
	}
	decision.Comment = agora.Clip(words, agora.MaxReasonChars/2)
	return decision
}

var punctuation = regexp.MustCompile(`[[:punct:]]`)

// plainMarkdown makes Markdown show text as it is. The text quotes the agent, who
// could otherwise hide a part of what is agreed to.
func plainMarkdown(text string) string {
	var paragraphs []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			paragraphs = append(paragraphs, punctuation.ReplaceAllString(line, `\$0`))
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
