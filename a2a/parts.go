package a2a

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
)

// This file turns a message's parts into a prompt, and back.

const partSeparator = "\n"

// partKind says which member of a part holds its content.
type partKind string

const (
	kindText partKind = ""
	kindData partKind = "data"
	kindRaw  partKind = "raw"
	kindURL  partKind = "url"
)

// span is the stretch of the prompt that one part supplied: Bytes of content,
// and for a file, the words Before and After it that tell the agent what it is.
type span struct {
	Kind   partKind `json:"kind,omitzero"`
	Before int      `json:"before,omitzero"`
	Bytes  int      `json:"bytes"`
	After  int      `json:"after,omitzero"`
	partLabels
}

func joinParts(parts []part) (prompt string, spans []span, err error) {
	texts, spans := make([]string, len(parts)), make([]span, len(parts))
	for i, p := range parts {
		kind, content, err := p.content(i)
		if err != nil {
			return "", nil, err
		}
		before, after := p.wrapping(kind)
		texts[i] = before + content + after
		spans[i] = span{Kind: kind, Before: len(before), Bytes: len(content), After: len(after), partLabels: p.partLabels}
	}
	prompt = strings.Join(texts, partSeparator)
	if strings.TrimSpace(prompt) == "" {
		return "", nil, agora.Invalidf("message.parts", "must hold some text or data, or a file")
	}
	return prompt, spans, nil
}

// content returns, as text, what the part at index holds.
func (p part) content(index int) (partKind, string, error) {
	kinds := 0
	for _, present := range []bool{p.Text != nil, p.Data != nil, p.Raw != nil, p.URL != nil} {
		if present {
			kinds++
		}
	}
	switch {
	case kinds != 1:
		return "", "", agora.Invalidf(partField(index), "must hold exactly one of text, data, raw and url")
	case p.Text != nil:
		return kindText, *p.Text, nil
	case p.Data != nil:
		err := p.Data.Compact()
		return kindData, string(*p.Data), err
	case p.Raw != nil:
		text, err := p.fileText(partField(index))
		return kindRaw, text, err
	case !isAbsoluteURL(*p.URL):
		return "", "", agora.Invalidf(partField(index)+".url", "must be an absolute URL, such as https://example.com/notes.pdf")
	default:
		return kindURL, *p.URL, nil
	}
}

func partField(index int) string { return fmt.Sprintf("message.parts.%d", index) }

// isAbsoluteURL takes a scheme of one letter for a Windows drive.
func isAbsoluteURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && len(u.Scheme) > 1
}

// fileText decodes a raw file, which must be text to have a place in a prompt.
// The bytes decide, since source files go by many media types or by none.
func (p part) fileText(field string) (string, error) {
	// Protobuf's JSON allows either alphabet, with or without padding.
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(*p.Raw, "-_") {
		encoding = base64.RawURLEncoding
	}
	content, err := encoding.DecodeString(strings.TrimRight(*p.Raw, "=\r\n"))
	if err != nil {
		return "", agora.Invalidf(field+".raw", "must be base64")
	}
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return "", &problem{kind: sdk.ErrUnsupportedContentType, field: field, message: fmt.Sprintf(
			"%s is a file of type %.100q that is not UTF-8 text, so it cannot go in a prompt; send a url part that the agent can reach",
			field, cmp.Or(p.MediaType, "application/octet-stream"))}
	}
	return string(content), nil
}

// wrapping returns what stands around a part's content in the prompt.
func (l partLabels) wrapping(kind partKind) (before, after string) {
	if kind != kindRaw && kind != kindURL {
		return "", ""
	}
	var attributes string
	if l.Filename != "" {
		attributes += fmt.Sprintf(" name=%q", l.Filename)
	}
	if l.MediaType != "" {
		attributes += fmt.Sprintf(" type=%q", l.MediaType)
	}
	if kind == kindURL {
		return "<file-url" + attributes + ">\n", "\n</file-url>"
	}
	return "<file" + attributes + ">\n", "\n</file>"
}

// splitPrompt is the inverse of joinParts. A REST caller can write any
// metadata, so the spans may not fit.
func splitPrompt(prompt string, spans []span) (parts []part, ok bool) {
	parts = make([]part, len(spans))
	for i, s := range spans {
		end := s.Before + s.Bytes + s.After
		if min(s.Before, s.Bytes, s.After) < 0 || max(s.Before, s.Bytes, s.After, end) > len(prompt) {
			return nil, false
		}
		content := prompt[s.Before:][:s.Bytes]
		prompt = strings.TrimPrefix(prompt[end:], partSeparator)
		parts[i].partLabels = s.partLabels
		switch s.Kind {
		case kindData:
			if parts[i].Data = new(jsontext.Value(content)); !parts[i].Data.IsValid(jsontext.AllowInvalidUTF8(true)) {
				return nil, false
			}
		case kindRaw:
			parts[i].Raw = new(base64.StdEncoding.EncodeToString([]byte(content)))
		case kindURL:
			parts[i].URL = &content
		default:
			parts[i].Text = &content
		}
	}
	return parts, prompt == ""
}
