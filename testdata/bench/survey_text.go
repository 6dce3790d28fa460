package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	englishWords = strings.Fields(`the nightly build fails when a cache is cold and nobody knows why because every retry
		reads stale rows from replica although its owner said "restart it" so we measured latency of each request before
		after deploy then compared invoices with ledger totals isn't café naïve 12ms 3.5% $40 🙂`)
	chineseWords = strings.Fields(`构建 失败 缓存 延迟 请求 部署 之后 我们 比较 发票 总额 因为 每次 重试 读取 过期 数据 服务器 测试 通过 ， 、 的 是 在`)
	codeLines    = []string{
		"\tif err := load(ctx, \"part-%d\"); err != nil && n < limit {\n\t\treturn fmt.Errorf(\"load: %%w\", err)\n\t}\n",
		"const row%d = `<td class=\"n\">${a & b}</td>`.replace(/\\s+/g, ' ')\n",
		"SELECT id, total FROM invoices WHERE note LIKE '%%late_%d%%' ORDER BY 2 DESC;\n",
		"    paths = {\"C:\\\\temp\\\\%d\": [x ** 2 for x in range(10)]}  # 临时\r\n",
	}
)

// prosaist writes a seeded mix of English, Chinese and code.
type prosaist struct{ *rand.Rand }

func newProsaist(seed uint64) prosaist { return prosaist{rand.New(rand.NewPCG(seed, 0))} }

func (p prosaist) words(from []string, count int, between string) string {
	picked := make([]string, count)
	for i := range picked {
		picked[i] = from[p.IntN(len(from))]
	}
	return strings.Join(picked, between)
}

// text has exactly that many characters as Agora counts them, in UTF-16, and no space at either end.
func (p prosaist) text(characters int) string {
	var text []uint16
	for len(text) < characters {
		var piece string
		switch p.IntN(3) {
		case 0:
			piece = p.words(englishWords, 5+p.IntN(20), " ") + ". "
		case 1:
			piece = p.words(chineseWords, 5+p.IntN(30), "") + "。\n"
		default:
			piece = "```\n" + fmt.Sprintf(codeLines[p.IntN(len(codeLines))], p.Uint32()) + "```\n"
		}
		text = append(text, utf16.Encode([]rune(piece))...)
	}
	return string(utf16.Decode(text[:characters-1])) + "."
}

// texts returns that many texts of one length, for work that is done in parallel.
func (p prosaist) texts(count, characters int) []string {
	all := make([]string, count)
	for i := range all {
		all[i] = p.text(characters)
	}
	return all
}

func wantText(err error, got, want string) error {
	if err == nil && got != want {
		return fmt.Errorf("wrong answer of %d characters, where %d were due: %.200q", utf8.RuneCountInString(got), utf8.RuneCountInString(want), got)
	}
	return err
}
