package a2a_test

import (
	"errors"
	"iter"
	"net/http"
	"slices"
	"testing"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2aevent"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// bearer adds a token to each request.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// official returns a2a-go's client, set up from the card. It speaks one
// binding, by default JSON-RPC.
func (p peer) official(binding ...sdk.TransportProtocol) *a2aclient.Client {
	p.t.Helper()
	card, err := agentcard.DefaultResolver.Resolve(p.t.Context(), p.url)
	check.OK(p.t, err)
	check.Is(p.t, card.SecuritySchemes["bearerAuth"].(sdk.HTTPAuthSecurityScheme).Scheme, "Bearer")
	web := &http.Client{Transport: bearer(p.token)}
	transport := a2aclient.WithJSONRPCTransport(web)
	if slices.Contains(binding, sdk.TransportProtocolHTTPJSON) {
		transport = a2aclient.WithRESTTransport(web)
	}
	client, err := a2aclient.NewFromCard(p.t.Context(), card, a2aclient.WithDefaultsDisabled(), transport)
	check.OK(p.t, err)
	return client
}

// eachBinding is each, with a2a-go's client on either binding.
func eachBinding(t *testing.T, test func(*testing.T, *fixture, *a2aclient.Client)) {
	t.Parallel()
	for _, binding := range []sdk.TransportProtocol{sdk.TransportProtocolJSONRPC, sdk.TransportProtocolHTTPJSON} {
		t.Run(string(binding), func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) { test(t, f, f.official(binding)) })
		})
	}
}

func ask(prompt string) *sdk.SendMessageRequest {
	return &sdk.SendMessageRequest{Message: sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart(prompt))}
}

// follow builds a task from a stream by a2a-go's rules, which refuse an update
// that is out of order. It calls opened after the first frame.
func follow(t *testing.T, events iter.Seq2[sdk.Event, error], opened func()) (task *sdk.Task) {
	t.Helper()
	for event, err := range events {
		check.OK(t, err)
		if task == nil {
			task = event.(*sdk.Task)
			opened()
			continue
		}
		task, err = a2aevent.ApplyShallowUpdate(task, event)
		check.OK(t, err)
	}
	return task
}

func artifactTexts(task *sdk.Task) map[string]string {
	texts := map[string]string{}
	for _, artifact := range task.Artifacts {
		for _, part := range artifact.Parts {
			texts[artifact.Name] += part.Text()
		}
	}
	return texts
}

func TestOfficialClientSendsAndGets(t *testing.T) {
	eachBinding(t, func(t *testing.T, f *fixture, client *a2aclient.Client) {
		request := ask("what is 6 x 7?")
		var result sdk.SendMessageResult
		sent := make(chan error)
		go func() {
			var err error
			result, err = client.SendMessage(t.Context(), request)
			sent <- err
		}()
		d := f.worker.Claim()
		check.Is(t, d.Prompt, "what is 6 x 7?")
		f.worker.Report(d, agora.Event{Type: agora.EventTurnStart, Turn: 1}, text("4"))
		f.worker.Complete(d, "42")
		check.OK(t, <-sent)

		task := result.(*sdk.Task)
		check.Is(t, string(task.ID), d.ID)
		check.Is(t, task.Status.State, sdk.TaskStateCompleted)
		check.Is(t, artifactTexts(task), map[string]string{"Result": "42"})
		request.Message.TaskID, request.Message.ContextID = task.ID, task.ContextID
		check.Is(t, task.History, []*sdk.Message{request.Message})

		again, err := client.GetTask(t.Context(), &sdk.GetTaskRequest{ID: task.ID})
		check.OK(t, err)
		check.Is(t, again, task)
	})
}

func TestOfficialClientStreamsThroughARetry(t *testing.T) {
	eachBinding(t, func(t *testing.T, f *fixture, client *a2aclient.Client) {
		task := follow(t, client.SendStreamingMessage(t.Context(), ask("hello")), func() {
			f.worker.Report(f.worker.Claim(), text("lost "), text("words"))
			f.worker.Restart()
			d := f.worker.Claim()
			f.worker.Report(d, text("one "), text("two "), text("three"))
			f.worker.Complete(d, "one two three")
		})
		check.Is(t, task.Status.State, sdk.TaskStateCompleted)
		check.Is(t, artifactTexts(task), map[string]string{"StreamText": "one two three", "Result": "one two three"})
	})
}

func TestOfficialClientSubscribesAndCancels(t *testing.T) {
	eachBinding(t, func(t *testing.T, f *fixture, client *a2aclient.Client) {
		id := sdk.TaskID(f.submit("m1").Get("id").Str)
		f.worker.Report(f.worker.Claim(), text("so "), text("far"))
		task := follow(t, client.SubscribeToTask(t.Context(), &sdk.SubscribeToTaskRequest{ID: id}), func() {
			for range 2 {
				cancelled, err := client.CancelTask(t.Context(), &sdk.CancelTaskRequest{ID: id})
				check.OK(t, err)
				check.Is(t, cancelled.Status.State, sdk.TaskStateCanceled)
			}
		})
		check.Is(t, task.Status.State, sdk.TaskStateCanceled)
		check.Is(t, artifactTexts(task), map[string]string{"StreamText": "so far"})
		check.Is(t, f.dispatches()[0].Status, agora.Cancelled)
	})
}

func TestOfficialClientGetsTypedErrors(t *testing.T) {
	eachBinding(t, func(t *testing.T, f *fixture, client *a2aclient.Client) {
		done := sdk.TaskID(f.submit("m1").Get("id").Str)
		f.worker.Complete(f.worker.Claim(), "done")
		is := func(err, want error) {
			t.Helper()
			if !errors.Is(err, want) {
				t.Errorf("error is %v, want %v", err, want)
			}
		}
		_, err := client.GetTask(t.Context(), &sdk.GetTaskRequest{ID: "dispatch-none"})
		is(err, sdk.ErrTaskNotFound)
		_, err = client.CancelTask(t.Context(), &sdk.CancelTaskRequest{ID: done})
		is(err, sdk.ErrTaskNotCancelable)
		_, err = client.ListTasks(t.Context(), &sdk.ListTasksRequest{PageSize: 101})
		is(err, sdk.ErrInvalidParams)
		next, stop := iter.Pull2(client.SubscribeToTask(t.Context(), &sdk.SubscribeToTaskRequest{ID: done}))
		defer stop()
		_, err, _ = next()
		is(err, sdk.ErrUnsupportedOperation)
	})
}

func TestOfficialClientListsByPage(t *testing.T) {
	eachBinding(t, func(t *testing.T, f *fixture, client *a2aclient.Client) {
		want, got := map[sdk.TaskID]int{}, map[sdk.TaskID]int{}
		for _, messageID := range []string{"m1", "m2", "m3"} {
			want[sdk.TaskID(f.submit(messageID).Get("id").Str)] = 1
		}
		request := &sdk.ListTasksRequest{PageSize: 2, Status: sdk.TaskStateSubmitted, StatusTimestampAfter: new(time.Unix(1, 0))}
		for range 2 {
			page, err := client.ListTasks(t.Context(), request)
			check.OK(t, err)
			check.Is(t, page.TotalSize, 3)
			for _, task := range page.Tasks {
				got[task.ID]++
			}
			request.PageToken = page.NextPageToken
		}
		check.Is(t, got, want)
		check.Is(t, request.PageToken, "")
	})
}

func TestOfficialClientKeepsPushConfigsOverHTTPJSON(t *testing.T) {
	eachWithReceiver(t, func(t *testing.T, f *fixture, receiver *testkit.Receiver) {
		client, id := f.official(sdk.TransportProtocolHTTPJSON), sdk.TaskID(f.submit("m1").Get("id").Str)
		config := &sdk.PushConfig{TaskID: id, ID: "a", URL: receiver.URL, Token: "t"}
		_, err := client.CreateTaskPushConfig(t.Context(), config)
		check.OK(t, err)
		got, err := client.GetTaskPushConfig(t.Context(), &sdk.GetTaskPushConfigRequest{TaskID: id, ID: "a"})
		check.OK(t, err)
		check.Is(t, got, config)
		for _, left := range []int{1, 0} {
			list, err := client.ListTaskPushConfigs(t.Context(), &sdk.ListTaskPushConfigRequest{TaskID: id})
			check.OK(t, err)
			check.Is(t, len(list), left)
			check.OK(t, client.DeleteTaskPushConfig(t.Context(), &sdk.DeleteTaskPushConfigRequest{TaskID: id, ID: "a"}))
		}
	})
}

func TestExtendedCardListsTheCallersTargets(t *testing.T) {
	eachBinding(t, func(t *testing.T, f *fixture, client *a2aclient.Client) {
		f.store.Worker("far", "tester")
		skills := func(client *a2aclient.Client) (ids []string) {
			card, err := client.GetExtendedAgentCard(t.Context(), &sdk.GetExtendedAgentCardRequest{})
			check.OK(t, err)
			for _, skill := range card.Skills {
				ids = append(ids, skill.ID)
			}
			return ids
		}
		check.Is(t, skills(client), []string{"agora_task", coder, "dsh:far:tester"})
		check.Is(t, skills(f.as(f.store.ClientToken("narrow", coder)).official()), []string{"agora_task", coder})
		check.Is(t, skills(f.at("/agents/far/tester").official()), []string{"agora_task", "dsh:far:tester"})
	})
}
