//go:build unix

package acp

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const puppetArgument = "acp-puppet"

// Puppet returns the command of an agent that does as its prompt says, line by
// line. The package's TestMain must call [Main] first.
//
//	say TEXT, think TEXT   send a chunk
//	update JSON            send a session/update
//	ask JSON               request a permission with these parameters, and say the outcome
//	try JSON               the same, in silence
//	await ID               say the outcome of a request that was written by hand
//	flood N                say [FloodLine] 0 to N-1
//	print TEXT, log TEXT   write a line to stdout, to stderr
//	write "TEXT"           write a Go string's bytes to stdout, with no newline
//	run COMMAND            start a shell command that shares its streams
//	sleep DURATION         do nothing, and ignore a cancel
//	until FILE             do nothing until the file exists
//	settings               say the parameters of each setting that was made
//	exit CODE              die
//	end JSON, fail JSON    answer the prompt with this result, with this error
//
// A line that holds "cancelled" waits for a cancel. Any other is said back.
// The traits are "load" or "resume" for sessions, "options" or "legacy" for a
// choice of mode and model, "login" to need one, and "hasty" to exit after a turn.
func Puppet(traits ...string) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return append([]string{self, puppetArgument}, traits...)
}

// FloodLine is the text of one update of a flood, which is 200 bytes long.
func FloodLine(i int) string { return fmt.Sprintf("%199d\n", i) }

// Main becomes the puppet, if this process was started as one.
func Main() {
	if len(os.Args) < 2 || os.Args[1] != puppetArgument {
		return
	}
	p := &puppet{traits: os.Args[2:], in: bufio.NewReader(os.Stdin)}
	for {
		if request := p.next(); request.Get("id").Exists() {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.Get("id").Raw, p.answer(request.Get("method").Str, request.Get("params")))
			if p.has("hasty") && request.Get("method").Str == "session/prompt" {
				os.Exit(0)
			}
		}
	}
}

type puppet struct {
	traits, settings []string
	in               *bufio.Reader
}

func (p *puppet) has(trait string) bool { return slices.Contains(p.traits, trait) }

func (p *puppet) next() gjson.Result {
	line, err := p.in.ReadString('\n')
	if err != nil {
		os.Exit(0)
	}
	return gjson.Parse(line)
}

func (p *puppet) answer(method string, params gjson.Result) string {
	switch {
	case method == "initialize":
		sessions := "{}"
		if p.has("resume") {
			sessions = `{"resume":{}}`
		}
		return fmt.Sprintf(`"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":%t,"sessionCapabilities":%s}}`, p.has("load"), sessions)
	case p.has("login"):
		return `"error":{"code":-32000,"message":"Authentication required"}`
	case method == "session/new":
		return `"result":{"sessionId":"s1"` + p.offer() + `}`
	case params.Get("sessionId").Str != "s1":
		return `"error":{"code":-32002,"message":"Resource not found"}`
	case method == "session/prompt":
		return p.perform(params.Get("prompt.0.text").Str)
	case method == "session/load":
		update(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"history"},"_meta":{"usage":{"inputTokens":900}}}`)
		update(`{"sessionUpdate":"tool_call","toolCallId":"old","status":"completed"}`)
		update(`{"sessionUpdate":"usage_update","used":9,"size":99,"cost":{"amount":2,"currency":"USD"}}`)
	case strings.HasPrefix(method, "session/set_"):
		p.settings = append(p.settings, method+" "+params.Get(`[configId,value,modeId,modelId]`).Raw)
	}
	return `"result":{"_meta":{}` + p.offer() + `}`
}

func (p *puppet) offer() string {
	switch {
	case p.has("options"):
		return `,"configOptions":[` +
			`{"id":"m","category":"mode","currentValue":"agent","options":[{"value":"agent"},{"value":"read-only"}]},` +
			`{"id":"llm","category":"model","currentValue":"s","options":[{"group":"g","options":[{"value":"s"},{"value":"l","name":"Large"}]}]}]`
	case p.has("legacy"):
		return `,"modes":{"currentModeId":"yolo","availableModes":[{"id":"yolo"},{"id":"default"}]},` +
			`"models":{"currentModelId":"s","availableModels":[{"modelId":"s"},{"modelId":"l","name":"Large"}]}`
	}
	return ""
}

func (p *puppet) perform(script string) string {
	for line := range strings.SplitSeq(script, "\n") {
		verb, rest, _ := strings.Cut(line, " ")
		number, _ := strconv.Atoi(rest)
		switch verb {
		case "say":
			say(rest)
		case "think":
			chunk("agent_thought_chunk", rest)
		case "update":
			update(rest)
		case "ask", "try":
			fmt.Printf(`{"jsonrpc":"2.0","id":"ask","method":"session/request_permission","params":%s}`+"\n", rest)
			if outcome := p.await("id", "ask").Get("result.outcome"); verb == "ask" {
				say(outcome.Get("outcome").Str + ":" + outcome.Get("optionId").Str)
			}
		case "await":
			say(p.await("id", rest).Get("result.outcome.outcome").Str)
		case "flood":
			for i := range number {
				say(FloodLine(i))
			}
		case "print":
			fmt.Println(rest)
		case "write":
			text, _ := strconv.Unquote(rest)
			fmt.Print(text)
		case "log":
			fmt.Fprintln(os.Stderr, rest)
		case "run":
			cmd := exec.Command("sh", "-c", rest)
			cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
			if err := cmd.Start(); err != nil {
				panic(err)
			}
		case "sleep":
			d, _ := time.ParseDuration(rest)
			time.Sleep(d)
		case "until":
			for _, err := os.Stat(rest); err != nil; _, err = os.Stat(rest) {
				time.Sleep(10 * time.Millisecond)
			}
		case "settings":
			say(strings.Join(p.settings, "; "))
		case "exit":
			os.Exit(number)
		case "end":
			return `"result":` + rest
		case "fail":
			return `"error":` + rest
		default:
			if strings.Contains(line, "cancelled") {
				p.await("method", "session/cancel")
				return `"result":{"stopReason":"cancelled"}`
			}
			say(line)
		}
	}
	return `"result":{"stopReason":"end_turn"}`
}

func (p *puppet) await(key, value string) gjson.Result {
	for {
		if message := p.next(); message.Get(key).Str == value {
			return message
		}
	}
}

func say(text string) { chunk("agent_message_chunk", text) }

func chunk(kind, text string) {
	update(fmt.Sprintf(`{"sessionUpdate":%q,"content":{"type":"text","text":%s}}`, kind, gjson.AppendJSONString(nil, text)))
}

func update(body string) {
	fmt.Printf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s1","update":%s}}`+"\n", body)
}
