package bridge

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/mend"
)

// replyStream gives each piece of a reply once, whether DSH sends its deltas in
// the log, in live frames, in both or not at all.
type replyStream struct {
	emit func(SessionEvent)

	channel         string // the first to carry a delta; the other is ignored
	open            bool
	text            strings.Builder
	thinking        strings.Builder // the block that is being written
	thinkingAt      int64           // its index
	sawReasoning    bool
	words, thoughts mend.Stream // a delta may end inside a character
}

func (s *replyStream) begin() {
	s.open, s.sawReasoning = true, false
	s.words, s.thoughts = mend.Stream{}, mend.Stream{}
	s.text.Reset()
	s.thinking.Reset()
}

// retry sets the next try apart from text that cannot be taken back.
func (s *replyStream) retry() {
	if s.text.Len() > 0 {
		s.write("\n\n")
	}
	s.begin()
}

func (s *replyStream) chunk(channel string, chunk gjson.Result) {
	kind, text := chunk.Get("type").Str, chunk.Get("text")
	if !s.open || text.Str == "" {
		return
	}
	if s.channel = cmp.Or(s.channel, channel); s.channel != channel {
		return
	}
	switch kind {
	case "reasoning-delta":
		if at := chunk.Get("index").Int(); at != s.thinkingAt {
			s.endThinking()
			s.thinkingAt = at
		}
		s.sawReasoning = true
		s.thinking.WriteString(s.thoughts.Next(text))
	case "text-delta":
		// DSH ends all blocks after the last delta, which would put the thought after the answer.
		s.endThinking()
		if whole := s.words.Next(text); whole != "" {
			s.write(whole)
		}
	}
}

// end gives what the whole reply holds beyond its deltas.
func (s *replyStream) end(text string, reasoning []string) {
	s.endThinking()
	if !s.sawReasoning {
		for _, block := range reasoning {
			s.thinking.WriteString(block)
			s.endThinking()
		}
	}
	if rest, ok := strings.CutPrefix(text, s.text.String()); ok && rest != "" {
		s.write(rest)
	}
	s.open = false
}

func (s *replyStream) write(text string) {
	s.text.WriteString(text)
	s.emit(SessionEvent{Kind: SessionText, Text: text})
}

func (s *replyStream) endThinking() {
	if s.thinking.Len() > 0 {
		s.emit(SessionEvent{Kind: SessionThinking, Text: s.thinking.String()})
		s.thinking.Reset()
	}
}
