package agora

import "time"

// Size limits. "Chars" are UTF-16 code units, which is what dsh-agora counts.
const (
	MaxPromptChars   = 200_000
	MaxMetadataBytes = 256 << 10
	// MaxObjectDepth bounds the nesting of a free-form [Object], so that every
	// answer that wraps one can still be written and parsed.
	MaxObjectDepth = 100
	MaxKeyChars    = 256 // idempotency keys, context ids and other caller-chosen ids
	MaxReasonChars = 4000
	MaxPathChars   = 4096

	// MaxAnswerBytes bounds a stored answer. A longer one is cut and says so;
	// its full text stays in the event log.
	MaxAnswerBytes = 2 << 20
	// MaxEventBytes bounds the text of one event. Senders split longer text.
	MaxEventBytes = 64 << 10
	// MaxReportBytes bounds the [Event.Size] total of the events in one request.
	MaxReportBytes = 1 << 20
	// MaxLogBytes bounds the [Event.Size] total that one attempt may report.
	MaxLogBytes = 256 << 20

	MaxBodyBytes       = 2 << 20  // a request body
	MaxWorkerBodyBytes = 32 << 20 // a body that carries events or a result
	// MaxBodyItems bounds the items of all the arrays in a body together. Three
	// bytes of JSON can stand for hundreds in memory, so its size is no bound.
	MaxBodyItems = 200_000
)

// Limits on retries and on time.
const (
	DefaultMaxAttempts  = 3
	MaxAttempts         = 10
	MaxDeliveryAttempts = 20
	MaxPriority         = 100
	MaxDepth            = 5 // generations of children below a dispatch

	MinLeaseSeconds      = 15
	MaxLeaseSeconds      = 600
	MinTokenSeconds      = 60
	MaxRetryDelaySeconds = 3600 // of a delivery
	// MaxSpanSeconds bounds how far ahead a caller may set a deadline or an expiry.
	MaxSpanSeconds = 365 * 24 * 3600

	// MaxWait is the longest that the server holds one request open. It stays
	// under the idle timeout of common proxies; a longer wait is shortened.
	MaxWait = 25 * time.Second
)

// Wait converts a request's wait_ms to a duration of at most [MaxWait].
func Wait(ms int) time.Duration {
	return time.Duration(min(int64(ms), MaxWait.Milliseconds())) * time.Millisecond
}

// TransferTime is how long size bytes take over the slowest link that we serve.
func TransferTime(size int) time.Duration {
	const slowestBytesPerSecond = 16 << 10
	return time.Duration(size/slowestBytesPerSecond) * time.Second
}
