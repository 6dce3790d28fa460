package agora

import (
	"slices"
	"strings"
)

var (
	yesWords = []string{
		"yes", "y", "ok", "okay", "allow", "allowed", "approve", "approved", "go ahead", "yes please",
		"是", "是的", "好", "好的", "可以", "允许", "允許", "同意", "批准", "确认", "確認",
	}
	noWords = []string{
		"no", "n", "deny", "denied", "reject", "rejected", "refuse", "no thanks",
		"不", "否", "不是", "不要", "不行", "不可以", "不允许", "不允許", "不同意", "拒绝", "拒絕",
	}
)

// ParseVerdict reads a plain yes or no, in English or Chinese. A no may go on to
// give a reason; a yes with any condition, and anything else, is [ErrInvalid].
func ParseVerdict(text string) (Verdict, error) {
	parts := splitAny(strings.ToLower(text), ",.!;:，。！；：\n")
	yeses := 0
	for _, part := range parts {
		if slices.Contains(yesWords, part) {
			yeses++
		}
	}
	switch {
	case yeses > 0 && yeses == len(parts):
		return Allow, nil
	case yeses == 0 && len(parts) > 0 && slices.Contains(noWords, parts[0]):
		return Deny, nil
	}
	return "", Invalidf("text", `must be just "yes" to allow the call, or "no" to refuse it`)
}
