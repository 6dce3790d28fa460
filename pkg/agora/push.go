package agora

import (
	"bytes"
	"net/url"
	"strings"
)

// Limits on pushes.
const (
	MaxPushesPerDispatch = 10
	MaxPushURLBytes      = 2048
	MaxPushSecretBytes   = 4096
	maxPushBodyBytes     = 8 << 10
)

// PushReceiver is where a push goes, and what proves to it who is calling.
type PushReceiver struct {
	URL string `json:"url"`
	// Authorization and Token are the values of the Authorization and
	// A2A-Notification-Token headers.
	Authorization string `json:"authorization,omitzero"`
	Token         string `json:"token,omitzero"`
}

// Validate reports the first bad field, and never repeats its value.
func (r PushReceiver) Validate() error {
	var c checker
	u, err := url.Parse(r.URL)
	c.that(len(r.URL) <= MaxPushURLBytes, "url", "is longer than %d bytes", MaxPushURLBytes)
	c.that(err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "", "url", "must be an http:// or https:// URL")
	c.that(err != nil || u.User == nil, "url", "must not hold a user name or a password")
	c.header("authorization", r.Authorization)
	c.header("token", r.Token)
	return c.err
}

func (c *checker) header(field, value string) {
	c.that(len(value) <= MaxPushSecretBytes, field, "is longer than %d bytes", MaxPushSecretBytes)
	c.that(!strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }), field, "must be printable ASCII")
}

// Push asks the store to POST to a receiver when a dispatch asks or ends.
type Push struct {
	// ID tells the push from the others of its dispatch.
	ID string `json:"id"`
	PushReceiver
}

// The strings of [PushBodies] that the store fills in, once each. No id can be
// mistaken for one, since ids are printable.
const (
	PushText  = "\x00text" // the answer, why there is none, or what is asked
	PushTime  = "\x00time" // when the dispatch ended or asked
	PushAskID = "\x00ask"  // in Asked only
)

// PushBodies holds what to send for each way that a dispatch can end. They are
// written beforehand, so that a store can push in a protocol that it does not know.
type PushBodies struct {
	Completed Object `json:"completed"`
	Failed    Object `json:"failed"`
	Cancelled Object `json:"cancelled"`
	// Asked is for a dispatch that waits on an ask. Without it only the end is sent.
	Asked Object `json:"asked,omitzero"`
}

// RenderAsk returns the body for a dispatch that waits on a, or nil if there is none.
func (b PushBodies) RenderAsk(a *Ask) []byte {
	if len(b.Asked) == 0 {
		return nil
	}
	return fillPush(bytes.Replace(b.Asked, ObjectOf(PushAskID), ObjectOf(a.ID), 1), a.Prompt(), a.CreatedAt)
}

// Render returns the body for a dispatch that ended with o.
func (b PushBodies) Render(o *Outcome, endedAt Time) []byte {
	body, text := b.Failed, string(o.Error)
	switch o.Status {
	case Completed:
		body, text = b.Completed, o.Answer()
	case Cancelled:
		body = b.Cancelled
	}
	return fillPush(body, text, endedAt)
}

func fillPush(body []byte, text string, at Time) []byte {
	// The text goes in last, because it may hold anything.
	body = bytes.Replace(body, ObjectOf(PushTime), ObjectOf(at), 1)
	return bytes.Replace(body, ObjectOf(PushText), ObjectOf(text), 1)
}

// PushSetParams adds a push to one of the caller's own dispatches, or replaces
// the one with its id. It is sent at least once, at once if the dispatch has
// ended or waits on an ask. Repeating the call changes nothing.
type PushSetParams struct {
	DispatchID string `json:"-" path:"id"`
	Push
	Bodies PushBodies `json:"bodies"`
}

// Validate reports the first bad field.
func (p PushSetParams) Validate() error {
	var c checker
	c.id("dispatch_id", p.DispatchID)
	c.add(PushCheckParams{p.Push}.Validate())
	for _, body := range []Object{p.Bodies.Completed, p.Bodies.Failed, p.Bodies.Cancelled} {
		c.that(len(body) > 0, "bodies", "must hold completed, failed and cancelled")
		c.object("bodies", body, maxPushBodyBytes)
	}
	c.object("bodies", p.Bodies.Asked, maxPushBodyBytes)
	return c.err
}

// PushCheckParams asks whether the store would take a push, so that work need
// not start before its push is refused. Nothing is stored or dialled.
type PushCheckParams struct{ Push }

// Validate reports the first bad field.
func (p PushCheckParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.add(p.PushReceiver.Validate())
	return c.err
}

// PushList holds all of a dispatch's pushes, sent or not, in the order of their
// ids. They hold secrets, so only the dispatch's owner gets them: not the admin.
type PushList struct {
	Pushes []Push `json:"pushes"`
}

// PushDeleteParams removes a push, if it is there, and stops its retries.
type PushDeleteParams struct {
	DispatchID string `json:"-" path:"id"`
	ID         string `json:"-" path:"push"`
}

// Validate reports the first bad field.
func (p PushDeleteParams) Validate() error {
	var c checker
	c.id("dispatch_id", p.DispatchID)
	c.id("id", p.ID)
	return c.err
}

// PushAttempt is one try at sending a push. It never leaves the store's process.
type PushAttempt struct {
	DispatchID, ID string
	// Owner is the dispatch's.
	Owner string
	// Number counts from 1.
	Number int
	// Claim is the fence: only the newest attempt's outcome is recorded.
	Claim string
}
