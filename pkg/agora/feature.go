package agora

// Feature is something that an agent and its node can do beyond running a
// prompt. Work that needs one goes only to agents that list it.
type Feature string

// The values of [Feature].
const (
	FeatureTimeLimit     Feature = "time_limit"
	FeatureTokenLimit    Feature = "token_limit" // it reports usage while it works
	FeatureToolCallLimit Feature = "tool_call_limit"
	FeatureSteer         Feature = "steer"
)

// Limits stop an attempt's agent once it crosses one of them. Zero is no limit.
type Limits struct {
	// MaxSeconds leaves out the time that the agent waits for an [Ask].
	MaxSeconds   int   `json:"max_seconds,omitzero"`
	MaxTokens    int64 `json:"max_tokens,omitzero"`
	MaxToolCalls int64 `json:"max_tool_calls,omitzero"`
}

// Needs returns the features that it takes to keep l.
func (l Limits) Needs() (features []Feature) {
	if l.MaxSeconds > 0 {
		features = append(features, FeatureTimeLimit)
	}
	if l.MaxTokens > 0 {
		features = append(features, FeatureTokenLimit)
	}
	if l.MaxToolCalls > 0 {
		features = append(features, FeatureToolCallLimit)
	}
	return features
}

// Needs returns the features that an agent must have to be given q.
func (q *Request) Needs() []Feature {
	features := q.Limits.Needs()
	if q.Step != nil {
		features = append(features, FeatureGoverned)
		if q.Step.Strict {
			features = append(features, FeatureToolLimits)
		}
	}
	return features
}

func (c *checker) limits(l Limits) {
	c.between("limits.max_seconds", l.MaxSeconds, 0, MaxSpanSeconds)
	notNegative(c, "limits.max_tokens", l.MaxTokens)
	notNegative(c, "limits.max_tool_calls", l.MaxToolCalls)
}
