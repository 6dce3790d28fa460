package config

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time that is written as "90s", "2h" or "30d". It is
// also a flag's value.
type Duration time.Duration

const day = 24 * time.Hour

var errDuration = errors.New(`must be a length of time such as "90s", "45m", "2h" or "30d"`)

// Set implements pflag.Value.
func (d *Duration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		if days, err = strconv.ParseUint(number, 10, 64); days > uint64(math.MaxInt64/day) {
			return errDuration
		}
		parsed = time.Duration(days) * day
	}
	if err != nil {
		return errDuration
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) String() string {
	if length := time.Duration(d); length <= 0 || length%day != 0 {
		return length.String()
	}
	return strconv.FormatInt(int64(time.Duration(d)/day), 10) + "d"
}

// Type implements pflag.Value.
func (Duration) Type() string { return "duration" }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error { return d.Set(string(text)) }
