package coord

import (
	"math/big"
	"regexp"
	"strings"
)

// The kinds of figure. Figures of different kinds are never compared.
const (
	plainNumber = "#" // also versions, dates and addresses
	duration    = "<duration>"
	dataSize    = "<size>"
	bitRate     = "<bit rate>"
	percentage  = "<percentage>"
	money       = "<money>"
	multiple    = "<times>"
	revision    = "<revision>"
)

// unit is size times the base unit of its kind.
type unit struct {
	kind     string
	size     int64
	currency string
}

// units are by lower-case name, except where the case tells two apart.
var units = func() map[string]unit {
	const second = 1_000_000_000
	byName := map[string]unit{}
	for names, u := range map[string]unit{
		"ns nanosecond nanoseconds 纳秒":         {duration, 1, ""},
		"us µs μs microsecond microseconds 微秒": {duration, 1e3, ""},
		"ms msec millisecond milliseconds 毫秒":  {duration, 1e6, ""},
		"s sec secs second seconds 秒 秒钟":       {duration, second, ""},
		"m min mins minute minutes 分钟 分":       {duration, 60 * second, ""},
		"h hr hrs hour hours 小时 个小时":           {duration, 3600 * second, ""},
		"d day days 天":                         {duration, 86400 * second, ""},
		"week weeks 周":                         {duration, 7 * 86400 * second, ""},
		"bit bits":                             {dataSize, 1, ""},
		"b byte bytes 字节":                      {dataSize, 8, ""},
		"kb kilobyte kilobytes":                {dataSize, 8e3, ""},
		"mb megabyte megabytes":                {dataSize, 8e6, ""},
		"gb gigabyte gigabytes":                {dataSize, 8e9, ""},
		"tb terabyte terabytes":                {dataSize, 8e12, ""},
		"kib":                                  {dataSize, 8 << 10, ""},
		"mib":                                  {dataSize, 8 << 20, ""},
		"gib":                                  {dataSize, 8 << 30, ""},
		"tib":                                  {dataSize, 8 << 40, ""},
		"Mb mbit":                              {dataSize, 1e6, ""},
		"Gb gbit":                              {dataSize, 1e9, ""},
		"bps":                                  {bitRate, 1, ""},
		"kbps":                                 {bitRate, 1e3, ""},
		"mbps":                                 {bitRate, 1e6, ""},
		"gbps":                                 {bitRate, 1e9, ""},
		"% percent 百分之":                        {percentage, 1, ""},
		"x × times 倍 次":                        {multiple, 1, ""},
		"$ usd dollar dollars 美元":              {money, 100, "usd"},
		"cent cents":                           {money, 1, "usd"},
		"€ eur euro euros 欧元":                  {money, 100, "eur"},
		"£ gbp 英镑":                             {money, 100, "gbp"},
		"¥ cny rmb yuan 元":                     {money, 100, "cny"},
		"jpy yen 日元":                           {money, 100, "jpy"},
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = u
		}
	}
	return byName
}()

var magnitudes = map[string]int64{
	"k": 1e3, "thousand": 1e3, "千": 1e3, "万": 1e4, "M": 1e6, "million": 1e6, "百万": 1e6, "千万": 1e7, "亿": 1e8, "billion": 1e9,
}

// The patterns' repeats are bounded, which keeps the arithmetic cheap.
var (
	amountPattern = regexp.MustCompile(`^([-+−]?)([$€£¥]|百分之|(?i:usd|eur|gbp|cny|jpy) ?)?([-−]?)` +
		`((?:(?:\d{1,3}(?:,\d{3}){1,9}|\d{1,30})(?:\.\d{1,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?)`)
	// A version, a date, a time of day or an address: digits that are not one number.
	compoundPattern = regexp.MustCompile(`^(?:[vV]\d+(?:\.\d+)*|\d+(?:\.\d+){2,})(?:[-+][0-9A-Za-z]+(?:\.[0-9A-Za-z]+)*|:\d+)?|^\d{4}-\d\d-\d\d|^\d+(?::\d\d)+`)
)

// quantity is a figure in a statement. Equal values are written the same.
type quantity struct{ kind, value string }

// readQuantity reads the number that s starts with, and its unit. It returns how
// many bytes that took, which is 0 if s starts with something else.
func readQuantity(s string) (quantity, int) {
	amount, u, n := readAmount(s)
	if n == 0 {
		return quantity{}, 0
	}
	// "1m30s" and "1 hour 30 minutes" are one duration.
	for last := u; u.kind == duration; {
		rest := strings.TrimPrefix(s[n:], " ")
		more, smaller, m := readAmount(rest)
		if m == 0 || !isDigit(rest[0]) || smaller.kind != duration || smaller.size >= last.size {
			break
		}
		amount.Add(amount, more)
		last, n = smaller, len(s)-len(rest)+m
	}
	decimals, _ := amount.FloatPrec() // exact, since nothing was divided
	return quantity{u.kind, u.currency + amount.FloatString(decimals)}, n
}

// readAmount returns its number in the base unit.
func readAmount(s string) (amount *big.Rat, u unit, n int) {
	parts := amountPattern.FindStringSubmatch(s[:min(len(s), 128)])
	if parts == nil {
		return nil, unit{}, 0
	}
	n = len(parts[0])
	amount, _ = new(big.Rat).SetString(strings.ReplaceAll(parts[4], ",", "")) // the pattern admits only numbers
	if strings.ContainsAny(parts[1]+parts[3], "-−") {
		amount.Neg(amount)
	}
	if times, m := readName(s[n:], magnitudes); m > 0 {
		amount.Mul(amount, big.NewRat(times, 1))
		n += m
	}
	u, prefixed := units[strings.ToLower(strings.TrimSpace(parts[2]))]
	if after, m := readName(s[n:], units); m > 0 && (!prefixed || after.kind == u.kind) {
		u, n = after, n+m
	} else if !prefixed {
		u = unit{kind: plainNumber, size: 1}
	}
	return amount.Mul(amount, big.NewRat(u.size, 1)), u, n
}

// readName reads the longest of names that s starts with, after at most one space.
func readName[T any](s string, names map[string]T) (found T, n int) {
	const longest = len("milliseconds")
	rest := strings.TrimPrefix(s, " ")
	for end := min(len(rest), longest); end > 0; end-- {
		if isLetter(rest[end-1]) && end < len(rest) && isLetter(rest[end]) {
			continue // in the middle of a word
		}
		for _, name := range [...]string{rest[:end], strings.ToLower(rest[:end])} {
			if found, ok := names[name]; ok {
				return found, len(s) - len(rest) + end
			}
		}
	}
	return found, 0
}

// versionFigure makes "v1.2.0" and "1.2" equal, and keeps 1.10 apart from 1.1.
func versionFigure(text string) quantity {
	text = strings.TrimPrefix(strings.ToLower(text), "v")
	for strings.HasSuffix(text, ".0") {
		text = strings.TrimSuffix(text, ".0")
	}
	return quantity{plainNumber, text}
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
