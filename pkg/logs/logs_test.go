package logs_test

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agora/agora/pkg/logs"
	"github.com/agora/agora/pkg/testkit/check"
)

// lines is a log that a timer may write to.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- regexp.MustCompile(`time=\S+ |"time":"[^"]+",`).ReplaceAllString(string(p), "")
	return len(p), nil
}

func (l lines) expect(t *testing.T, want string) {
	t.Helper()
	var got strings.Builder
	for len(l) > 0 {
		got.WriteString(<-l)
	}
	check.Is(t, got.String(), want)
}

func TestFormatsAndLevels(t *testing.T) {
	for settings, want := range map[[2]string]string{
		{"", ""}:          "level=INFO msg=i took=1s\nlevel=WARN msg=w text=\"a\\nb\"\n",
		{"text", "error"}: "",
		{"json", "WARN"}:  `{"level":"WARN","msg":"w","text":"a\nb"}` + "\n",
		{"json", "debug"}: `{"level":"DEBUG","msg":"d"}` + "\n" + `{"level":"INFO","msg":"i","took":"1s"}` + "\n" + `{"level":"WARN","msg":"w","text":"a\nb"}` + "\n",
	} {
		out := make(lines, 10)
		logger, err := logs.New(out, settings[0], settings[1])
		check.OK(t, err)
		logger.Debug("d")
		logger.Info("i", "took", time.Second)
		logger.Warn("w", "text", "a\nb")
		out.expect(t, want)
	}
	for flag, settings := range map[string][2]string{"--log-format": {"xml", ""}, "--log-level": {"", "loud"}} {
		if _, err := logs.New(nil, settings[0], settings[1]); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("New(%q) = %v", settings, err)
		}
	}
}

func TestAFloodIsCutAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := make(lines, 5000)
		logger, _ := logs.New(out, "text", "debug")
		logger = logs.Throttled(logger)
		for range 1000 {
			logger.With("node", "n").Warn("down")
			time.Sleep(time.Millisecond)
			logger.Info("up")
		}
		logger.Error("other")
		out.expect(t, strings.Repeat("level=WARN msg=down node=n\nlevel=INFO msg=up\n", 5)+"level=ERROR msg=other\n")

		for range 20 {
			logger.Debug("detail")
		}
		out.expect(t, strings.Repeat("level=DEBUG msg=detail\n", 20))

		time.Sleep(time.Millisecond)
		logger.Warn("down")
		time.Sleep(time.Minute)
		out.expect(t, "level=INFO msg=up repeats=995\nlevel=WARN msg=down repeats=996\n")
		logger.Warn("down")
		out.expect(t, "level=WARN msg=down\n")
	})
}

func TestFlushCountsEachRepeatOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := make(lines, 10)
		logger, _ := logs.New(out, "", "")
		for range 7 {
			logger.Warn("w")
		}
		logs.Flush(logger.With("part", "any"))
		out.expect(t, strings.Repeat("level=WARN msg=w\n", 5)+"level=WARN msg=w repeats=2\n")
		logger.Warn("w")
		time.Sleep(2 * time.Minute)
		logs.FlushAll()
		out.expect(t, "level=WARN msg=w repeats=1\n")
	})
}
