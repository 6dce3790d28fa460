package node

import (
	"bytes"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
)

var (
	openTag  = []byte("<agora-evidence>")
	closeTag = []byte("</agora-evidence>")
)

// maxBlockBytes keeps a block from making the result too large to send.
const maxBlockBytes = 1 << 20

// evidenceFilter takes the first evidence block out of a stream of text. An
// opening tag that is followed by another, or by no closing tag, is plain text.
type evidenceFilter struct {
	held  []byte // the start of an opening tag, or a whole one and all that followed it
	found bool
	block string // what was between the tags
}

// write returns the text that is now known to be outside the block.
func (f *evidenceFilter) write(s string) string {
	if f.found || (len(f.held) == 0 && !strings.Contains(s, "<")) {
		return s
	}
	inBlock := bytes.HasPrefix(f.held, openTag)
	at := max(0, len(f.held)-len(closeTag)+1) // every tag that starts earlier has been seen
	f.held = append(f.held, s...)
	keep := len(f.held)
	if inBlock {
		keep = 0
	}
	for ; ; at++ {
		i := bytes.IndexByte(f.held[at:], '<')
		if i < 0 {
			break
		}
		at += i
		switch rest := f.held[at:]; {
		case bytes.HasPrefix(rest, openTag):
			keep, inBlock = at, true
		case inBlock && bytes.HasPrefix(rest, closeTag):
			outside := string(f.held[:keep]) + string(rest[len(closeTag):])
			*f = evidenceFilter{found: true, block: string(f.held[keep+len(openTag) : at])}
			return outside
		case !inBlock && bytes.HasPrefix(openTag, rest):
			keep = at
		}
	}
	outside := string(f.held[:keep])
	f.held = f.held[keep:]
	return outside
}

// holding returns how many bytes are held back.
func (f *evidenceFilter) holding() int { return len(f.held) }

// flush ends the stream and returns what was held back.
func (f *evidenceFilter) flush() string {
	rest := string(f.held)
	f.held = nil
	return rest
}

// readEvidence fills e from the inside of an evidence block. A field of the
// wrong type counts as missing, and a block that is not JSON as empty.
// [agora.Envelope.Normalized] then drops what is incomplete.
func readEvidence(block string, e *agora.Envelope) {
	if block == "" || len(block) > maxBlockBytes || !gjson.Valid(block) {
		return
	}
	if strings.Count(block, ",")+strings.Count(block, "[") > agora.MaxBodyItems/2 {
		return // the store might refuse the result, and the answer with it
	}
	root := gjson.Parse(block)
	e.Confidence = number(root.Get("confidence"))
	e.Environment.Revision = agora.Optional(agora.Clip(strings.TrimSpace(root.Get("revision").Str), agora.MaxKeyChars))
	for _, c := range array(root.Get("claims")) {
		claim := agora.Claim{ID: c.Get("id").Str, Statement: c.Get("statement").Str, Confidence: number(c.Get("confidence"))}
		for _, id := range array(c.Get("evidence_ids")) {
			claim.EvidenceIDs = append(claim.EvidenceIDs, id.Str)
		}
		e.Claims = append(e.Claims, claim)
	}
	for _, v := range array(root.Get("evidence")) {
		e.Evidence = append(e.Evidence, agora.Evidence{
			ID:          v.Get("id").Str,
			Kind:        v.Get("kind").Str,
			Label:       v.Get("label").Str,
			URI:         v.Get("uri").Str,
			ContentHash: v.Get("content_hash").Str,
			Revision:    v.Get("revision").Str,
			LineStart:   lineNumber(v.Get("line_start")),
			LineEnd:     lineNumber(v.Get("line_end")),
			Metadata:    object(v.Get("metadata")),
		})
	}
}

func array(v gjson.Result) []gjson.Result {
	if !v.IsArray() {
		return nil
	}
	return v.Array()
}

func number(v gjson.Result) *float64 {
	if v.Type != gjson.Number {
		return nil
	}
	return &v.Num
}

func lineNumber(v gjson.Result) int {
	if v.Num < 1 || v.Num > math.MaxInt32 || v.Num != math.Trunc(v.Num) {
		return 0
	}
	return int(v.Num)
}

// object is stricter than gjson, whose repeated keys our encoder would refuse.
func object(v gjson.Result) agora.Object {
	if !v.IsObject() || !jsontext.Value(v.Raw).IsValid() {
		return nil
	}
	return agora.Object(v.Raw)
}
