package action

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// explainInterruption turns a context's bare error into one that a caller may be shown.
func explainInterruption(err error) error {
	_, explained := errors.AsType[*agora.Error](err)
	switch {
	case !explained && errors.Is(err, context.DeadlineExceeded):
		return &agora.Error{Code: agora.ErrUnavailable, Message: "the server did not answer in time", Cause: err}
	case !explained && errors.Is(err, context.Canceled):
		return &agora.Error{Code: agora.ErrUnavailable, Message: "the call was interrupted before the server answered", Cause: err}
	default:
		return err
	}
}

// wordsFor returns what to say of err in a text that is not itself an error.
func (env Env) wordsFor(err error) string {
	if env.Public != nil && agora.Retryable(err) {
		err = env.Public(err)
	}
	return Sanitize(err.Error())
}

// advise adds a sentence to err's public message.
func advise(err error, advice string) error {
	advised := *agora.Public(explainInterruption(err))
	advised.Message += "\n" + advice
	advised.Cause = err
	return &advised
}

// RenameField makes an error about a field, or about a part of one, name it as names does.
func RenameField(err error, names map[string]string) error {
	return renameField(err, func(field string) string {
		whole, _, _ := strings.Cut(field, ".")
		return cmp.Or(names[field], names[whole])
	})
}

// respell makes an error about one of e's parameters name it as the caller does.
func (e entry) respell(err error, spell func(key string) string) error {
	return renameField(err, func(field string) string {
		if _, ours := e.input.Properties.Get(field); ours {
			return spell(field)
		}
		return ""
	})
}

// renameField leaves err as it is if rename returns "".
func renameField(err error, rename func(field string) string) error {
	about, ok := errors.AsType[*agora.Error](err)
	if !ok {
		return err
	}
	name := rename(about.Field)
	rest, named := strings.CutPrefix(about.Message, about.Field+" ")
	if name == "" || !named {
		return err
	}
	return &agora.Error{Code: about.Code, Field: name, Message: name + " " + rest, Cause: err}
}
