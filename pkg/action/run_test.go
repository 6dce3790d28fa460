package action_test

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

const coder = "dsh:box:coder"

func (f fixture) single() action.RunStatusInput {
	f.t.Helper()
	res := run(f, action.Coordinate, action.CoordinateInput{Prompt: "p", Mode: agora.ModeSingle, Agents: coder})
	return action.RunStatusInput{RunRef: action.RunRef{RunID: res.Data.ID}}
}

// onProgress has each step run, in order, when a wait first tells its words.
func (f *fixture) onProgress(words []string, steps ...func()) {
	f.env.Progress = func(message string) {
		if len(words) > 0 && strings.Contains(message, words[0]) {
			steps[0]()
			words, steps = words[1:], steps[1:]
		}
	}
}

func TestRunIsFollowedThroughAQuestionAndAnOutage(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		var d agora.Dispatch
		f.onProgress([]string{"0 of 1 ended", "box:coder running", "box:coder using grep"},
			func() { d = f.worker.Claim() },
			func() { f.worker.Report(d, agora.Event{Type: agora.EventToolCall, Tool: "grep"}) },
			func() { f.worker.Ask(d, testkit.Question("Which branch?"), "") })
		in := action.CoordinateInput{Prompt: "p", Mode: agora.ModeSingle, Agents: coder, WaitTime: action.WaitTime{WaitSeconds: 600}}
		asked := run(f, action.Coordinate, in)
		check.Contains(t, asked.Text, coder+" (primary) asks:\n  Which branch?", `action "reply", dispatch_id "`+d.ID, `run_id "`+asked.Data.ID)

		status := action.RunStatusInput{RunRef: action.RunRef{RunID: action.ShortRunID(asked.Data.ID)}, WaitTime: in.WaitTime}
		check.Contains(t, run(f, action.RunStatus, status).Text, "Which branch?")
		run(f, action.DispatchReply, action.DispatchReplyInput{DispatchID: d.ID, Text: "main"})

		f.onProgress([]string{"running", "reconnecting"}, f.store.Stop, func() {
			f.store.Start()
			f.worker.Complete(d, "it is fine")
		})
		ended := run(f, action.RunStatus, status)
		check.Contains(t, ended.Text, "it is fine", "Status:     completed", "tokens unknown, tool calls unknown, cost unknown")
		if ended.Next != "" || ended.Data.Members[0].ResultEnvelope.Answer != "it is fine" {
			t.Errorf("the result is %s, and then %q", agora.ObjectOf(ended.Data), ended.Next)
		}
	})
}

func TestRunWaitThatRunsOutKeepsTheID(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		in := f.single()
		f.worker.Ask(f.worker.Claim(), testkit.Permission("bash", "make"), agora.PolicyHuman)
		ctx, runOut := context.WithCancel(t.Context())
		defer runOut()
		told := 0
		f.env.Progress = func(string) {
			// A wait that the pending approval ended would be told of only once.
			if told++; told == 2 {
				runOut()
			}
		}
		reply, err := action.CallEndpoint(ctx, f.env, "coordination-run", args{"runId": in.RunID, "waitTimeoutMs": 600000.0})
		if err != nil || told < 2 {
			t.Fatalf("told %d times, %v", told, err)
		}
		check.Contains(t, reply.Text, "waiting for approval", "make", "give your user the link", `action "run_status", run_id "`+in.RunID)
	})
}

func TestRunOfAnAgentIsItsChild(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.dispatch("parent")
		f.env.ParentID = f.worker.Claim().ID
		f.single()
		if child := f.worker.Claim(); child.ParentID != f.env.ParentID {
			t.Errorf("the member's parent is %q, want %s", child.ParentID, f.env.ParentID)
		}
	})
}

func TestLongRunReportComesInParts(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.env.AnswerBytes = 4 << 10
		in := f.single()
		outcome := testkit.Answer(strings.Repeat("核 ", 5000))
		outcome.ResultEnvelope.Claims = []agora.Claim{{ID: "c1", Statement: "it is long"}}
		f.worker.Finish(f.worker.Claim(), outcome)
		var inText, inData int
		for {
			res := run(f, action.RunStatus, in)
			if size := len(res.Text) + len(agora.ObjectOf(res.Data)); size > 3*f.env.AnswerBytes {
				t.Fatalf("one result has %d bytes", size)
			}
			inText, inData = inText+strings.Count(res.Text, "核"), inData+strings.Count(res.Data.Report, "核")
			next := regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(res.Next)
			if next == nil {
				break
			}
			in.Offset, _ = strconv.Atoi(next[1])
		}
		if inText != 5000 || inData != 5000 {
			t.Errorf("of 5000 words, the text has %d and the data %d", inText, inData)
		}
	})
}

func TestRunsAsTypedAndPosted(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		typed := func(line string) (action.Reply, error) {
			return action.Command{Name: "agora"}.Run(t.Context(), f.env, line)
		}
		text := func(reply action.Reply, err error) string {
			t.Helper()
			check.OK(t, err)
			return reply.Text + "\n" + string(agora.ObjectOf(args{"value": reply.Data}))
		}
		post := func(name string, body args) (action.Reply, error) {
			return action.CallEndpoint(t.Context(), f.env, name, body)
		}

		f.env.Origin = func(context.Context) action.Origin { return action.Origin{Actor: "member"} }
		check.Contains(t, text(typed("runs")), "No runs yet", `"value":[]`)
		check.Contains(t, text(typed("run --mode single --agents "+coder+" --task-type audit --max-seconds 600 look around")),
			"look around", `"requested_by":"member"`, "time 10m0s", "`/agora run-status --wait 600 run-")
		f.worker.Complete(f.worker.Claim(), "done")
		check.Contains(t, text(typed("runs")), "single  completed")
		check.Contains(t, text(typed("scorecards audit")), coder+"  audit", "100%")
		check.Contains(t, text(typed("scorecards other")), "No scorecards match")
		check.Contains(t, text(post("scorecards", args{"taskType": "audit"})), `"value":[{"runtime_target_ref":"`+coder)

		body := args{"mode": "single", "prompt": "p", "runtimeTargetRefs": []any{coder}, "idempotencyKey": "k", "budget": args{"max_tokens": 7.0, "min_information_gain": 0.5}}
		check.Contains(t, text(post("coordination-create", body)), `"max_tokens":7`, `"min_information_gain":0.5`, `"status":"running"`)
		id := regexp.MustCompile(`run-[0-9a-f-]{36}`).FindString(text(post("coordination-runs", args{"status": "running"})))
		check.Contains(t, text(post("coordination-create", body)), id)
		check.Contains(t, text(post("coordination-cancel", args{"runId": id, "reason": "enough"})), `"stop_reason":"enough"`)
		check.Contains(t, text(post("coordination-run", args{"runId": id})), `"status":"cancelled"`)
		cursor := run(f, action.Runs, action.RunsInput{Limit: 1}).Data[0].NextCursor
		check.Contains(t, text(post("coordination-runs", args{"limit": 1.0, "cursor": string(cursor)})), "look around")

		for line, want := range map[string]string{
			"run --agents " + coder + " p":                                  "--mode must be one of",
			"run --mode single p":                                           "--agents must list",
			"run --mode single --agents any:coder p":                        "--agents must be dsh:<node>:<agent> or the name",
			"run --mode single --agents " + coder + " --max-seconds 1 p":    "--max-seconds must be from 15",
			"run --mode review --agents " + coder + " --max-dispatches 1 p": "--max-dispatches must be at least 2",
		} {
			_, err := typed(line)
			refused(t, err, agora.ErrInvalid, want)
		}
		body["runtimeTargetRefs"] = []any{}
		_, err := post("coordination-create", body)
		refused(t, err, agora.ErrInvalid, "runtimeTargetRefs must list")
	})
}
