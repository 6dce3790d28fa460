package dashboard_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
)

// markdownHelpers gives the page drawn(text), which is the whole of a text, and shape(element), its HTML without wrappers.
const markdownHelpers = `Promise.all([import(%[1]q + 'markdown.js'), import(%[1]q + 'markdown/pieces.js')]).then(([{markdown, drawPiece}, {Cutter}]) => {
	window.markdown = markdown
	window.cut = (text, size) => {
		const pieces = [], cutter = new Cutter((piece) => pieces.push(piece))
		for (let at = 0; at < text.length; at += size) cutter.write(text.slice(at, at + size))
		cutter.end()
		return pieces
	}
	window.drawn = (text, size = text.length) => {
		const all = document.createElement('div')
		all.append(...cut(text, size).flatMap(drawPiece))
		return all
	}
	window.shape = (it) => {
		for (const bar of it.querySelectorAll('.code-bar')) bar.remove()
		return it.innerHTML.replace(/<\/?div[^>]*>| (title|target|rel)="[^"]*"| class=""/g, '')
	}
	return true
})`

func TestMarkdown(t *testing.T) {
	page := startSite(t).visit("")
	page.Await(`//h1`)
	browser.Eval[bool](page.Page, fmt.Sprintf(markdownHelpers, page.home+"assets/"))
	eval := func(expression, text string) string {
		t.Helper()
		return browser.Eval[string](page.Page, fmt.Sprintf(`String((text => %s)(%s))`, expression, check.Must(agora.EncodeJSON(text))))
	}

	for text, want := range map[string]string{
		"# One #\n### Three\n#tag":                   "<h3>One</h3><h4>Three</h4><p>#tag</p>",
		"*a* __b__ ***c*** ~~d~~ **e *f* g**":        "<p><em>a</em> <strong>b</strong> <em><strong>c</strong></em> <del>d</del> <strong>e <em>f</em> g</strong></p>",
		`snake_case_name, 2 * 3 * 4, \*a\*, ~/x **`:  "<p>snake_case_name, 2 * 3 * 4, *a*, ~/x **</p>",
		"**注意：**这里":                                  "<p><strong>注意：</strong>这里</p>",
		"`*a* <b>` `` ` `` `open":                    "<p><code>*a* &lt;b&gt;</code> <code>`</code> `open</p>",
		"a\r\nb\r\n\r\n---\r\n> c\r\n> > d":          "<p>a\nb</p><hr><blockquote><p>c</p><blockquote><p>d</p></blockquote></blockquote>",
		"````md\n```\n*a*\n````\nb":                  "<pre><code>```\n*a*\n</code></pre><p>b</p>",
		"- a\n  - b\n- [x] c\n\n3. d":                `<ul><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>☑ c</p></li></ul><ol start="3"><li><p>d</p></li></ol>`,
		"1. a\n   ```\n   b\n\n   c\n   ```\n2. d":   "<ol start=\"1\"><li><p>a</p><pre><code>b\n\nc</code></pre></li><li><p>d</p></li></ol>",
		"| a | b |\n|---|--:|\n| `x\\|y` | 2 |":      `<table><thead><tr><th>a</th><th class="align-right">b</th></tr></thead><tbody><tr><td><code>x|y</code></td><td class="align-right">2</td></tr></tbody></table>`,
		`[*a*](https://example.com/b_(c) "title")`:   `<p><a href="https://example.com/b_(c)"><em>a</em></a></p>`,
		"(https://example.com/a). <mailto:a@b.c>":    `<p>(<a href="https://example.com/a">https://example.com/a</a>). <a href="mailto:a@b.c">mailto:a@b.c</a></p>`,
		"[![a](http://a.test/)](http://b.test/)":     `<p><a href="http://b.test/">a</a></p>`,
		"[a](javascript:b) [c](file:///d) [e] &amp;": "<p>[a](javascript:b) [c](file:///d) [e] &amp;amp;</p>",
	} {
		for _, expression := range []string{"shape(markdown(text))", "shape(drawn(text, 1))"} {
			if got := eval(expression, text); got != want {
				t.Errorf("%s of %q\n got %q\nwant %q", expression, text, got, want)
			}
		}
	}

	// However a long block is cut, all of it is shown, as what it is.
	for selector, text := range map[string]string{
		"pre":      "```\n" + strings.Repeat("* x\n\n", 5000) + "```",
		"li > p":   strings.Repeat("- x\n", 5000),
		"tbody td": "| a |\n|---|\n" + strings.Repeat("| x |\n", 5000),
		"p":        strings.Repeat("x😀😀", 5000),
	} {
		count := fmt.Sprintf(`[...drawn(text, 7).querySelectorAll(%q)].map((it) => it.textContent).filter((it) => it.isWellFormed()).join('').split('x').length - 1`, selector)
		if got := eval(count, text); got != "5000" {
			t.Errorf("%s shows %s of 5000 in %.20q…", selector, got, text)
		}
	}

	// Small pieces and shallow nesting are what bound the cost of any text.
	for _, unit := range []string{"*a ", "*a* ", "[", "[a](", "> ", "- ", "`` `", " ", "\n", "|", "http://a.", "**a *b "} {
		const measure = `((depth) => Math.max(...cut(text, 999).map((it) => it.text.length)) < 12000 && depth(depth, drawn(text)) < 60)(
			(depth, it) => 1 + [...it.children].reduce((most, child) => Math.max(most, depth(depth, child)), 0))`
		if eval(measure, strings.Repeat(unit, 20_000/len(unit))+strings.Repeat("a* ", 500)) != "true" {
			t.Errorf("a text of %q makes a large piece, or a deep tree", unit)
		}
	}

	// Whatever the marks, no letter is lost, and streaming changes nothing but that it may leave a blank listing.
	random := rand.New(rand.NewPCG(1, 2))
	marks := []string{"q", "q", " ", "\n", "\n", "\r\n", "\t", "*", "**", "_", "~~", "`", "\n```\n", "# ", "> ", "- ", "1. ", "|", "|-|", "[", "![", "]", "(", ")", "<", `\`, "😀"}
	texts := make([]string, 500)
	for i := range texts {
		for range 40 {
			texts[i] += marks[random.IntN(len(marks))]
		}
	}
	const firstSpoilt = `text.split('\0').find((each) => drawn(each).textContent.split('q').length !== each.split('q').length ||
		new Set([drawn(each), drawn(each, 1)].map((it) => shape(it).replace(/<pre><code>\s*<.code><.pre>/g, ''))).size > 1) ?? ''`
	if got := eval(firstSpoilt, strings.Join(texts, "\x00")); got != "" {
		t.Errorf("%q loses a letter, or is drawn differently as it streams", got)
	}

	listing := strings.Repeat("a line of code\n", 4000) + "the last"
	const copyAndUnfold = `(it => {
		let copied
		navigator.clipboard.writeText = async (text) => { copied = text }
		it.querySelector('.code-bar button').click()
		const first = it.textContent.length
		it.querySelector(':scope > button').click()
		return [copied.length, first < 40000, it.textContent.length > first]
	})(markdown(text))`
	if got, want := eval(copyAndUnfold, "```\n"+listing+"\n```"), fmt.Sprint(len(listing), ",true,true"); got != want {
		t.Errorf("characters copied, folded, unfolded = %s, want %s", got, want)
	}
}
