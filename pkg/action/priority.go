package action

import (
	"cmp"
	"strconv"

	"github.com/agora/agora/pkg/agora"
)

// Priority is low, normal, high or a whole number. The tool has one parameter for a
// task's, which is a word, and a dispatch's, which is a number, so each takes both.
type Priority string

var priorityWords = map[Priority]int{"": 0, "low": -50, "normal": 0, "high": 50}

// UnmarshalJSON also takes a number that is not in quotes.
func (p *Priority) UnmarshalJSON(data []byte) error {
	if agora.DecodeJSON(data, (*string)(p)) != nil {
		*p = Priority(data)
	}
	return nil
}

func (p Priority) number() (int, error) {
	if n, ok := priorityWords[p]; ok {
		return n, nil
	}
	n, err := strconv.Atoi(string(p))
	if err != nil || n < -agora.MaxPriority || n > agora.MaxPriority {
		return 0, agora.Invalidf("priority", "must be low, normal, high or a whole number from -%d to %[1]d", agora.MaxPriority)
	}
	return n, nil
}

func (p Priority) word() (string, error) {
	n, err := p.number()
	return [...]string{"low", "normal", "high"}[cmp.Compare(n, 0)+1], err
}
