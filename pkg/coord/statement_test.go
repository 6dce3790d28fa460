package coord

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

func TestStatementsAreCompared(t *testing.T) {
	// Between two statements: = agree, ! conflict, ~ are about different things.
	const table = `
latency is 12ms ! latency is 15 ms
Latency  is 1s. = the latency is 1000 ms
it takes 1.5 minutes = it takes 1m30s
it takes 1 hour 30 minutes = it takes 90 min
it takes 12 ms ! it takes 12 s
it takes 500µs = it takes .5 ms
p95 is 12ms ! p95 is 15ms
p95 is 12ms ~ p99 is 15ms
it takes 10-20 ms ! it takes 10-30 ms
there are 1,000 rows = there are 1000 rows
there are 1,000,000 rows = there are 1 million rows
there are 5k rows = there are 5e3 rows
there are 9007199254740993 rows ! there are 9007199254740992 rows
3 tests fail ! 1 test fails
the answer is 42 ! the answer is 41
the ratio is 0.50 = the ratio is 0.5
the count is 010 = the count is 10
the file is 1 KiB = the file is 1024 bytes
the file is 2GB = the file is 2000 MB
the file is 1048576B = the file is 1MiB
the file is 1 MB ! the file is 1 MiB
the file is 1 MB ! the file is 1 Mb
it uses 50% ~ it uses 2 GB
coverage is 80% = coverage is 80 percent
coverage is 80% ! coverage is 80.5 %
it costs $5 = it costs 5.00 USD
it costs $0.50 = it costs 50 cents
it costs $5 ! it costs €5
it costs $1.2M = it costs USD 1,200,000
the balance is -$5 = the balance is $-5
the offset is -5 ! the offset is 5
the offset is +5 = the offset is 5
the offset is −5 = the offset is -5
it takes < 5 ms ~ it takes > 5 ms
the version is 1.10 ! the version is 1.1
it needs Go 1.20 ! it needs Go 1.2
it needs v1.2.0 = it needs 1.2
version 2 is installed ! version 3 is installed
it ships 1.2.3-rc1 ! it ships 1.2.3
it was released on 2024-01-05 ! it was released on 2024-01-06
the job starts at 12:30 ! the job starts at 12:45
the fix is in abc1234 = the fix is in ABC1234def5678
the fix is in abc1234de ! the fix is in abc1234ff
the commit is 1234567 = the commit is 1234567abcdef
port 22 is open ~ port 80 is open
port 22 is open = Port 22 is open.
ports 22 and 80 are open ~ ports 21 and 80 are open
it listens on port 22 ! it listens on port 80
the port is 22 ! the port is 80
worker 1 takes 12 ms ~ worker 2 takes 15 ms
worker 1 takes 12 ms ! worker 1 takes 15 ms
the server takes 12 ms ! the server takes 15 ms
we ran the test 3 times ! we ran the test 5 times
HTTP 404 is returned ~ HTTP 500 is returned
node-1 is up ~ node-2 is up
10.0.0.1 answers pings ~ 10.0.0.2 answers pings
main.go:12 has a bug ~ main.go:40 has a bug
延迟是12毫秒 ! 延迟是15毫秒
延迟是1秒。 = 延迟是 1000ms
延迟为１２ｍｓ左右 = 延迟为12毫秒左右
共有3个测试失败 ! 共有5个测试失败
共有1.2万行 = 共有12,000行
覆盖率为百分之80 = 覆盖率为80%
版本是1.10 ! 版本是1.1
端口22是开放的 ~ 端口80是开放的
22端口开放 ~ 80端口开放
第3行有错误 ~ 第5行有错误`
	for line := range strings.Lines(strings.TrimSpace(table)) {
		for _, want := range []string{" = ", " ! ", " ~ "} {
			a, b, found := strings.Cut(strings.TrimSpace(line), want)
			if !found {
				continue
			}
			s := synthesize([]agora.Member{claiming("a", a), claiming("b", b)})
			if (len(s.Agreements) == 1) != (want == " = ") || (len(s.Conflicts) == 1) != (want == " ! ") {
				t.Errorf("%s%s%s: agreements %q, conflicts %+v", a, want, b, s.Agreements, s.Conflicts)
			}
		}
	}
}

func FuzzStatement(f *testing.F) {
	for _, seed := range []string{"", "-", "1e99 h 1e99", "$-.5k", "\xff1\xff", "a.\xff", "v1.", "端口1", "0x1p3 1_000 09", "commit abc1234 is"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s := synthesize([]agora.Member{claiming("a", "so "+text), claiming("b", "so "+text)}); len(s.Conflicts) > 0 || s.Verified {
			t.Errorf("%q against itself: %+v", text, s)
		}
	})
}
