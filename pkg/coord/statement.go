package coord

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/agora/agora/pkg/agora"
)

// statement is a claim taken apart: what it is about, and what it says of that.
type statement struct {
	// topic is its words with each figure's kind in place of the figure. Statements
	// are compared only if they have the same one.
	topic string
	// outline is the topic as people read it.
	outline string
	figures []quantity
}

// token is a word, a Chinese character, a sign or a figure.
type token struct {
	text string
	quantity
}

func wordSet(words string) map[string]bool { return agora.SetOf(strings.Fields(words)) }

var (
	// A bare number after one of these says which thing is meant, and not how much.
	labels = wordSet(`# port ports line lines row column page step stage phase round attempt test case issue pr bug ticket rule item
		node worker server host shard replica partition core cpu gpu disk thread process pid job build run user id rfc
		table figure section chapter option commit 端口 第 节点 步骤 进程 线程 分片 用例 问题 提交`)
	labelsAfter   = wordSet(`端口 号`)
	singularVerbs = wordSet(`is was has does`)
	// A bare number after one of these is a version.
	versioned = wordSet(`version release 版本 go python node.js ruby php java rust perl postgresql postgres mysql kubernetes tls`)
	// Words that may stand between a name and its value.
	links = wordSet(`is was = 是 为 号`)
	// "1 test fails" and "3 tests fail" are about the same thing.
	singulars = map[string]string{"are": "is", "were": "was", "have": "has", "do": "does"}

	hashPattern = regexp.MustCompile(`^[0-9a-fA-F]{7,64}\b`)
)

// normalForm ignores case, width, spacing and a full stop.
func normalForm(text string) string {
	return strings.TrimRight(strings.ToLower(singleSpaced(text)), " .。｡!")
}

func singleSpaced(text string) string {
	return strings.Join(strings.Fields(width.Fold.String(text)), " ")
}

func parseStatement(text string) statement {
	tokens := tokenize(singleSpaced(text))
	var s statement
	var topic, outline []string
	for i, t := range tokens {
		shown, compared := t.text, t.text
		switch {
		case t.kind == "":
			compared = singular(t.text)
		case !namesAThing(tokens, i):
			shown, compared = t.kind, t.kind
			s.figures = append(s.figures, t.quantity)
		case t.kind == revision:
			compared = t.value[:7]
		}
		outline = append(outline, shown)
		if compared != "the" {
			topic = append(topic, compared)
		}
	}
	s.topic, s.outline = strings.Join(topic, " "), joinWords(outline)
	return s
}

func singular(word string) string {
	if one, irregular := singulars[word]; irregular {
		return one
	}
	if len(word) <= 3 || word == "does" {
		return word
	}
	if strings.HasSuffix(word, "sses") {
		return strings.TrimSuffix(word, "es")
	}
	if strings.HasSuffix(word, "ss") {
		return word
	}
	return strings.TrimSuffix(word, "s")
}

// joinWords puts no space between Chinese characters.
func joinWords(words []string) string {
	var b strings.Builder
	for i, word := range words {
		if i > 0 && (!startsUnspaced(word) || !startsUnspaced(words[i-1])) {
			b.WriteByte(' ')
		}
		b.WriteString(word)
	}
	return b.String()
}

func startsUnspaced(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return unspaced(r)
}

func unspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// tokenize leaves out punctuation that does not change what is said.
func tokenize(s string) []token {
	var tokens []token
	for at := 0; at < len(s); {
		r, n := utf8.DecodeRuneInString(s[at:])
		// The dash of "10-20" is no minus, and the stop of "done.5 failed" no decimal point.
		attached := at > 0 && strings.ContainsRune("-+.", r) && (isDigit(s[at-1]) || isLetter(s[at-1]))
		if f, m := readFigure(s[at:], tokens); m > 0 && !attached {
			tokens = append(tokens, token{strings.ToLower(s[at : at+m]), f})
			at += m
			continue
		}
		if inWord(r) {
			n = wordLength(s[at:])
		}
		if !strings.ContainsRune(" .,;:'\"`*()“”‘’。、「」", r) {
			tokens = append(tokens, token{text: strings.ToLower(s[at : at+n])})
		}
		at += n
	}
	return tokens
}

func inWord(r rune) bool {
	return r == '_' || (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !unspaced(r)
}

// wordLength takes names such as p95, node-2 and main.go:42 whole.
func wordLength(s string) int {
	for i, r := range s {
		if inWord(r) {
			continue
		}
		next, _ := utf8.DecodeRuneInString(s[i+1:]) // what joins is one byte long
		joins := strings.ContainsRune("-./", r) || r == ':' && strings.ContainsAny(s[max(0, i-5):i], "./")
		if !joins || !inWord(next) {
			return i
		}
	}
	return len(s)
}

// readFigure is like [readQuantity], for every kind of figure.
func readFigure(s string, before []token) (quantity, int) {
	if !strings.ContainsAny(s[:min(len(s), 12)], "0123456789") {
		return quantity{}, 0
	}
	if hash := hashPattern.FindString(s[:min(len(s), 65)]); hash != "" {
		// Digits alone are a number, and with a B a size, unless they are called a commit.
		if strings.Trim(strings.TrimSuffix(hash, "B"), "0123456789") != "" || follows(before, commits) {
			return quantity{revision, strings.ToLower(hash)}, len(hash)
		}
	}
	if text := compoundPattern.FindString(s[:min(len(s), 128)]); text != "" {
		return versionFigure(text), len(text)
	}
	f, n := readQuantity(s)
	if n > 0 && f.kind == plainNumber && strings.Trim(s[:n], "0123456789.") == "" && follows(before, versioned) {
		f = versionFigure(s[:n])
	}
	return f, n
}

var commits = wordSet(`commit revision head sha hash 提交`)

// follows reports whether one of words comes last in before, or before a link such as "is".
func follows(before []token, words map[string]bool) bool {
	for range 3 {
		if endsWith(before, words) {
			return true
		}
		if !endsWith(before, links) {
			break
		}
		before = before[:len(before)-1]
	}
	return false
}

// endsWith also tries the last two tokens together, which is a Chinese word.
func endsWith(tokens []token, words map[string]bool) bool {
	n := len(tokens)
	return n > 0 && words[tokens[n-1].text] || n > 1 && words[tokens[n-2].text+tokens[n-1].text]
}

// namesAThing tells the 22 of "port 22 is open", which picks the subject, from
// that of "it listens on port 22", which is what is claimed.
func namesAThing(tokens []token, i int) bool {
	t, before, after := tokens[i], tokens[:i], tokens[i+1:]
	if len(after) == 0 || t.kind != plainNumber && t.kind != revision || endsWith(before, versioned) {
		return false
	}
	isAddress := strings.Count(t.text, ".") == 3
	if t.kind == plainNumber && !isAddress && strings.Trim(t.text, "0123456789") != "" {
		return false
	}
	return isAddress || endsWith(before, labels) || singularVerbs[after[0].text] && t.text != "1" ||
		labelsAfter[after[0].text] || len(after) > 1 && labelsAfter[after[0].text+after[1].text]
}

// fullHashes maps each hash to the longest of them that it abbreviates.
type fullHashes map[string]string

func expandHashes(hashes []string) fullHashes {
	full, next := fullHashes{}, ""
	for _, hash := range slices.Backward(slices.Sorted(slices.Values(hashes))) {
		if !strings.HasPrefix(next, hash) {
			next = hash
		}
		full[hash] = next
	}
	return full
}

// values returns s's figures as a string that is the same for equal figures.
func (s statement) values(full fullHashes) string {
	values := make([]string, len(s.figures))
	for i, f := range s.figures {
		if values[i] = f.value; f.kind == revision {
			values[i] = full[f.value]
		}
	}
	return strings.Join(values, " ")
}
