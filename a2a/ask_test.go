package a2a_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	old "github.com/a2aproject/a2a-go/a2a"
	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/agora/agora/a2a"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// say returns the params of a message whose field, contextId or taskId, has this value.
func say(messageID, field, value, words string, members ...string) string {
	message := fmt.Sprintf(`"message":{"messageId":%q,%q:%q,"role":"ROLE_USER","parts":[{"text":%q}]}`, messageID, field, value, words)
	return "{" + strings.Join(append(members, message), ",") + "}"
}

// asks returns the short forms of the frames that show a.
func asks(a agora.Ask) []string {
	return []string{fmt.Sprintf("Question = %s last", agora.ObjectOf(a.Prompt())), "INPUT_REQUIRED " + a.Prompt()}
}

func (f *fixture) settled(a agora.Ask) agora.Ask {
	f.t.Helper()
	a, err := f.store.Admin().AskGet(f.t.Context(), agora.IDParams{ID: a.ID})
	check.OK(f.t, err)
	return a
}

func TestQuestionIsAnsweredByContextAloneAndRetriesAreHarmless(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		start := say("start", "contextId", "chat/1", "paint it")
		first := f.call("SendStreamingMessage", start)
		d := f.worker.Claim()
		f.worker.Report(d, text("Let me ask. "))
		colour := f.worker.Ask(d, testkit.Question("Which colour?", "red", "blue"), "")
		for _, stream := range []reply{first, f.call("SendStreamingMessage", start)} {
			stream.expect("task SUBMITTED", "WORKING", `StreamText = "Let me ask. "`)
			stream.expect(append(asks(colour), end)...)
		}
		check.Is(t, f.settled(colour).Status, agora.AskOpen)

		answer := say("answer", "contextId", "chat/1", "2")
		second := f.call("SendStreamingMessage", answer)
		second.expect("task WORKING", `StreamText = "Let me ask. "`)
		check.Is(t, f.settled(colour).Answers[0].Selected, []string{"blue"})
		shade := f.worker.Ask(d, testkit.Question("Which shade?"), "")
		second.expect(append(asks(shade), end)...)

		again := f.call("SendMessage", answer).result()
		check.Is(t, again.Get("task.status.message.metadata.ask.id").Str, shade.ID)
		f.call("SendMessage", say("answer", "contextId", "chat/1", "1")).refused(http.StatusOK, -32602, "message.messageId")

		f.call("SendMessage", say("shade", "taskId", d.ID, "navy", noWait)).result()
		check.Is(t, f.settled(shade).Answers[0].Text, "navy")
		f.worker.Complete(d, "Navy it is.")
		f.call("SendStreamingMessage", answer).expect("task WORKING", `StreamText = "Let me ask. "`, `Result = "Navy it is." last`, "COMPLETED", end)
		f.call("SendStreamingMessage", start).expect("task SUBMITTED", "WORKING", `StreamText = "Let me ask. "`, `Result = "Navy it is." last`, "COMPLETED", end)
		check.Is(t, f.onTask("GetTask", d.ID).result().Get("artifacts.#.name").Raw, `["Result"]`)
		check.Is(t, len(f.dispatches()), 1)
	})
}

func TestOfficialClientAnswersAQuestion(t *testing.T) {
	eachBinding(t, func(t *testing.T, f *fixture, client *a2aclient.Client) {
		blocking := func(request *sdk.SendMessageRequest, meanwhile func()) *sdk.Task {
			var result sdk.SendMessageResult
			done := make(chan error)
			go func() {
				var err error
				result, err = client.SendMessage(t.Context(), request)
				done <- err
			}()
			meanwhile()
			check.OK(t, <-done)
			return result.(*sdk.Task)
		}
		var d agora.Dispatch
		task := blocking(ask("paint it"), func() {
			d = f.worker.Claim()
			f.worker.Ask(d, testkit.Question("Which colour?"), "")
		})
		check.Is(t, task.Status.State, sdk.TaskStateInputRequired)
		check.Is(t, task.Status.Message.Parts[0].Text(), "Which colour?")
		for state, want := range map[sdk.TaskState]int{sdk.TaskStateInputRequired: 1, sdk.TaskStateWorking: 0} {
			list, err := client.ListTasks(t.Context(), &sdk.ListTasksRequest{Status: state})
			check.OK(t, err)
			check.Is(t, list.TotalSize, want)
		}

		answer := ask("green")
		answer.Message.TaskID = task.ID
		task = blocking(answer, func() {
			for events, err := range f.store.Admin().DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: d.ID}) {
				if check.OK(t, err); events[len(events)-1].Type == agora.EventSettled {
					break
				}
			}
			f.worker.Complete(d, "Green it is.")
		})
		check.Is(t, task.Status.State, sdk.TaskStateCompleted)
		check.Is(t, task.Artifacts[0].Parts[0].Text(), "Green it is.")
	})
}

func TestLegacyStreamIsFinalAtAQuestion(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		client := f.official03()
		var d agora.Dispatch
		stream := func(message *old.MessageSendParams, opened func()) (got []string) {
			for event, err := range client.SendStreamingMessage(t.Context(), message) {
				check.OK(t, err)
				if got = append(got, describe03(event)); len(got) == 1 {
					opened()
				}
			}
			return got
		}
		check.Is(t, stream(ask03(), func() {
			d = f.worker.Claim()
			f.worker.Ask(d, testkit.Question("Why?"), "")
		}), []string{"task submitted", "working final=false", "Why? append=false last=true", "input-required final=true"})
		answer := ask03()
		answer.Message.ContextID = string(d.ContextID)
		check.Is(t, stream(answer, func() { f.worker.Complete(d, "done") }), []string{"task working", "done append=false last=true", "completed final=true"})
	})
}

func TestSubscriberStaysWhileAHumanDecides(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.call("SendMessage", say("start", "contextId", "chat", "write it", noWait)).result().Get("task.id").Str
		d := f.worker.Claim()
		early := f.onTask("SubscribeToTask", id)
		f.worker.Ask(d, testkit.Permission("read", `{}`), agora.PolicyAllow)
		write := f.worker.Ask(d, testkit.Permission("write", `{"path":"a"}`), agora.PolicyHuman)
		shown := early.expect(append([]string{"task WORKING"}, asks(write)...)...)
		if !strings.Contains(shown[1].String(), "/dashboard/approvals/"+write.ID) {
			t.Fatalf("the last chunk has no link: %s", shown[1])
		}
		late := f.onTask("SubscribeToTask", id)
		late.expect("task INPUT_REQUIRED " + write.Prompt())
		resumed := f.do(http.MethodPost, rpc("SubscribeToTask", fmt.Sprintf(`{"id":%q}`, id)), "Last-Event-ID", shown[1].id)
		resumed.expect(asks(write)[1])

		f.call("SendMessage", say("yes", "taskId", id, "yes")).refused(http.StatusOK, -32004, write.URL)
		queued := f.call("SendMessage", say("next", "contextId", "chat", "yes", noWait)).result()
		check.Is(t, queued.Get("task.status.state").Str, "TASK_STATE_SUBMITTED")

		_, err := f.store.Human(agora.RoleMember).AskDecide(t.Context(), agora.AskDecideParams{ID: write.ID, Verdict: agora.Allow})
		check.OK(t, err)
		second := f.worker.Ask(d, testkit.Question("More?"), "")
		f.onTask("CancelTask", id).result()
		for _, stream := range []reply{early, late, resumed} {
			stream.expect(append([]string{"WORKING"}, asks(second)...)...)
			stream.expect("CANCELED cancelled by caller", end)
		}
	})
}

func TestReplyShowsTheAskThatStoodBehind(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.submit("start").Get("id").Str
		d := f.worker.Claim()
		call := f.worker.Ask(d, testkit.Permission("write", `{}`), agora.PolicyCaller)
		question := f.worker.Ask(d, testkit.Question("Why?"), "")
		f.call("SendMessage", say("vague", "taskId", id, "perhaps")).refused(http.StatusOK, -32602, "message.parts")
		stream := f.call("SendStreamingMessage", say("no", "taskId", id, "no"))
		stream.expect("task WORKING")
		stream.expect(append(asks(question), end)...)
		check.Is(t, f.settled(call).Status, agora.AskDenied)
	})
}

func TestMessageToAWorkingTaskSteersItOrIsRefused(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.submit("start").Get("id").Str
		d := f.worker.Claim()
		steer := say("steer", "taskId", id, "use tabs")
		f.call("SendStreamingMessage", steer).refused(http.StatusOK, -32004, "cannot be steered")

		f.worker.Beat.Agents[0].Features = []agora.Feature{agora.FeatureSteer}
		f.worker.Heartbeat()
		streams := []reply{f.call("SendStreamingMessage", steer), f.call("SendStreamingMessage", steer)}
		renewed, err := f.worker.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: d.Fence()})
		check.OK(t, err)
		check.Is(t, renewed.Steers, []string{"use tabs"})
		_, err = f.worker.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: testkit.Answer("tabs"), Steered: 1})
		check.OK(t, err)
		for _, stream := range streams {
			stream.expect("task WORKING", `Result = "tabs" last`, "COMPLETED", end)
		}
	})
}

// withoutReplies fails the test if a reply is tried.
type withoutReplies struct {
	a2a.Store
	t *testing.T
}

func (s withoutReplies) DispatchReply(ctx context.Context, p agora.DispatchReplyParams) (agora.Replied, error) {
	s.t.Error("a message with no context was tried as a reply")
	return s.Store.DispatchReply(ctx, p)
}

func TestPlainMessageIsNeverTriedAsAReply(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		connect := func(*http.Request) (a2a.Store, error) { return withoutReplies{f.store.Client("plain"), t}, nil }
		serve(t, a2a.NewHandler(connect, nil)).submit("plain")
	})
}

func TestTermsReachTheDispatchAndAFailureHasItsRemedy(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		limits := agora.Limits{MaxSeconds: 5, MaxTokens: 6, MaxToolCalls: 7}
		f.worker.Beat.Agents[0].Features = limits.Needs()
		f.worker.Heartbeat()
		for terms, mention := range map[string]string{
			`{"maxToken":1}`: "maxToken", `{"priority":"high"}`: "whole numbers", `{"maxSeconds":-1}`: "metadata.agora.maxSeconds",
		} {
			f.call("SendMessage", send("bad", `"metadata":{"agora":`+terms+`}`)).refused(http.StatusOK, -32602, mention)
		}
		f.submit("good", `"metadata":{"priority":"ours","runtimeTargetRef":"any:coder",
			"agora":{"priority":3,"queueSeconds":60,"maxSeconds":5,"maxTokens":6,"maxToolCalls":7}}`)
		d := f.worker.Claim()
		check.Is(t, []any{d.Pool, d.Priority, d.QueueSeconds, d.Limits}, []any{"any:coder", 3, 60, limits})

		failure := agora.FailTimeLimit.Failure()
		f.worker.Finish(d, agora.Outcome{Status: agora.Failed, Error: "too slow", Failure: failure})
		task := f.onTask("GetTask", d.ID).result()
		check.Is(t, task.Get("artifacts.0.parts.0.text").Str, "too slow\n\n"+failure.Remedy)
		check.Is(t, task.Get("status.message.metadata.failure.reason").Str, "time_limit")
		check.Is(t, task.Get("metadata.runtimeTargetRef").Str, coder)
	})
}
