package agora

import (
	"fmt"
	"slices"
	"strings"
)

// EnvelopeSchema is the only value of [Envelope.Schema].
const EnvelopeSchema = "agora.runtime-result/v1"

// Envelope is an answer together with what supports it and what it cost.
type Envelope struct {
	Schema      string       `json:"schema"`
	Answer      string       `json:"answer"`
	Claims      []Claim      `json:"claims"`
	Evidence    []Evidence   `json:"evidence"`
	Confidence  *float64     `json:"confidence"`
	Environment *Environment `json:"environment"`
	Usage       *Usage       `json:"usage"`
	// Truncated says that Answer was cut to [MaxAnswerBytes].
	Truncated bool `json:"truncated,omitzero"`
}

// Claim is one statement that the agent stands behind.
type Claim struct {
	ID          string   `json:"id"`
	Statement   string   `json:"statement"`
	EvidenceIDs []string `json:"evidence_ids"`
	Confidence  *float64 `json:"confidence,omitzero"`
}

// Evidence is something that the agent observed.
type Evidence struct {
	ID          string `json:"id"`
	Kind        string `json:"kind"`
	Label       string `json:"label,omitzero"`
	URI         string `json:"uri,omitzero"`
	ContentHash string `json:"content_hash,omitzero"`
	Revision    string `json:"revision,omitzero"`
	LineStart   int    `json:"line_start,omitzero"`
	LineEnd     int    `json:"line_end,omitzero"`
	Metadata    Object `json:"metadata,omitzero"`
}

var evidenceKinds = []string{"file", "url", "commit", "measurement", "log", "command", "other"}

// Environment says where the work ran. The node fills it, not the agent, apart
// from Revision.
type Environment struct {
	RuntimeProvider string   `json:"runtime_provider"`
	AgentRef        Optional `json:"agent_ref"`
	Model           Optional `json:"model"`
	WorkspaceAlias  Optional `json:"workspace_alias"`
	Revision        Optional `json:"revision"`
	Metadata        Object   `json:"metadata"`
}

// Usage is what the work cost. Nil means unknown, which is not zero.
type Usage struct {
	InputTokens  *int64   `json:"input_tokens"`
	OutputTokens *int64   `json:"output_tokens"`
	TotalTokens  *int64   `json:"total_tokens"`
	ToolCalls    *int64   `json:"tool_calls"`
	DurationMS   *int64   `json:"duration_ms"`
	CostUSD      *float64 `json:"cost_usd"`
}

var truncationNotice = fmt.Sprintf("\n\n[The answer was cut here, at its limit of %d MiB.]", MaxAnswerBytes>>20)

// Normalized returns e within its limits, and leaves e as it is. Long text is
// cut, values out of range become unknown, and entries that are incomplete or
// repeated are dropped, as are references to them.
func (e Envelope) Normalized() Envelope {
	if len(e.Answer) > MaxAnswerBytes {
		e.Answer = Clip(e.Answer, MaxAnswerBytes-len(truncationNotice)) + truncationNotice
		e.Truncated = true
	}
	e.Confidence = probability(e.Confidence)
	e.Evidence = normalizeEvidence(e.Evidence)
	e.Claims = normalizeClaims(e.Claims, e.Evidence)
	if u := e.Usage; u != nil {
		e.Usage = new(u.Normalized())
	}
	return e
}

// Normalized returns u with its impossible figures unknown.
func (u Usage) Normalized() Usage {
	return Usage{
		InputTokens: amount(u.InputTokens), OutputTokens: amount(u.OutputTokens), TotalTokens: amount(u.TotalTokens),
		ToolCalls: amount(u.ToolCalls), DurationMS: amount(u.DurationMS), CostUSD: amount(u.CostUSD),
	}
}

func normalizeEvidence(all []Evidence) []Evidence {
	var kept []Evidence
	seen := map[string]bool{}
	for _, v := range all {
		v.ID, v.Kind = tidy(v.ID, 128), strings.TrimSpace(v.Kind)
		if v.ID == "" || seen[v.ID] || !slices.Contains(evidenceKinds, v.Kind) {
			continue
		}
		seen[v.ID] = true
		v.Label, v.URI = tidy(v.Label, 512), tidy(v.URI, 4096)
		v.ContentHash, v.Revision = tidy(v.ContentHash, 256), tidy(v.Revision, 256)
		v.LineStart, v.LineEnd = max(v.LineStart, 0), max(v.LineEnd, 0)
		if v.Metadata.tooDeep() {
			v.Metadata = nil
		}
		kept = append(kept, v)
	}
	return kept
}

func normalizeClaims(all []Claim, evidence []Evidence) []Claim {
	var kept []Claim
	seen := map[string]bool{}
	citedBy := map[string]string{} // evidence id to the last claim that cited it
	for _, v := range evidence {
		citedBy[v.ID] = ""
	}
	for _, c := range all {
		c.ID, c.Statement = tidy(c.ID, 128), tidy(c.Statement, 10_000)
		if c.ID == "" || c.Statement == "" || seen[c.ID] {
			continue
		}
		seen[c.ID] = true
		var cited []string
		for _, id := range c.EvidenceIDs {
			id = tidy(id, 128)
			if last, exists := citedBy[id]; exists && last != c.ID {
				citedBy[id] = c.ID
				cited = append(cited, id)
			}
		}
		c.EvidenceIDs, c.Confidence = cited, probability(c.Confidence)
		kept = append(kept, c)
	}
	return kept
}

func probability(p *float64) *float64 {
	if p != nil && *p >= 0 && *p <= 1 {
		return p
	}
	return nil
}

func amount[T int64 | float64](n *T) *T {
	if n != nil && *n >= 0 {
		return n
	}
	return nil
}
