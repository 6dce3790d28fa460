//go:build unix

package a2aserver

import (
	"errors"
	"io"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestMain(m *testing.M) { os.Exit(proc.Main(m)) }

// site is a real DSH with the plugin, installed as a user does it. A test must
// set the port to 0 before it boots.
type site struct {
	*dsh.Host
	web *dsh.Web
	// url is where the plugin said that it serves A2A.
	url string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{Host: dsh.New(t)}
	s.Run(filepath.Join(proc.Bin(t), "agora"), "bridge", "install", "--flavor", "a2a-server")
	return s
}

func (s *site) boot() {
	s.web = s.Web()
	s.awaitServing()
}

func (s *site) awaitServing() { s.url = s.web.Stderr.Await(`Serving A2A at (http://\S+)/\.`)[1] }

func (s *site) restart() {
	s.web.Kill()
	s.boot()
}

// change posts to the route behind the card, and returns the card's fields by key.
func (s *site) change(t *testing.T, change string) map[string]gjson.Result {
	t.Helper()
	response, err := http.Post(s.web.URL+New().SettingsPath(), "application/json", strings.NewReader(change))
	check.OK(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s gave %s (%v)", change, body, err)
	}
	fields := map[string]gjson.Result{}
	for _, field := range gjson.GetBytes(body, "value.fields").Array() {
		fields[field.Get("key").Str] = field
	}
	return fields
}

// caller is the official A2A client, with a token.
type caller struct {
	*a2aclient.Client
	t     *testing.T
	token string
}

func (c *caller) RoundTrip(r *http.Request) (*http.Response, error) {
	signed := r.Clone(r.Context())
	signed.Header.Set("Authorization", "Bearer "+c.token)
	return http.DefaultTransport.RoundTrip(signed)
}

func (s *site) caller(t *testing.T, token string) *caller {
	t.Helper()
	c := &caller{t: t, token: token}
	card, err := agentcard.DefaultResolver.Resolve(t.Context(), s.url)
	if err == nil {
		c.Client, err = a2aclient.NewFromCard(t.Context(), card, a2aclient.WithJSONRPCTransport(&http.Client{Transport: c}))
	}
	check.OK(t, err)
	return c
}

func message(contextID, text string) *sdk.SendMessageRequest {
	m := sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart(text))
	m.ContextID = contextID
	return &sdk.SendMessageRequest{Message: m}
}

// send waits for the end of a task.
func (c *caller) send(contextID, text string) *sdk.Task {
	c.t.Helper()
	result, err := c.SendMessage(c.t.Context(), message(contextID, text))
	check.OK(c.t, err)
	return result.(*sdk.Task)
}

// ask sends a message that must complete, and returns what the model was given for it.
func (s *site) ask(c *caller, contextID, text string) dsh.Request {
	c.t.Helper()
	if task := c.send(contextID, text+" "+dsh.Script(dsh.Say("noted"))); task.Status.State != sdk.TaskStateCompleted {
		c.t.Fatalf("the task ended as %s", agora.ObjectOf(task))
	}
	return s.Model.LastRequest(c.t, text)
}

// stream is a task's stream after its first frame.
type stream struct {
	task *sdk.Task
	next func() (sdk.Event, error, bool)
}

// open returns once the task is stored.
func (c *caller) open(contextID, text string) stream {
	c.t.Helper()
	next, stop := iter.Pull2(c.SendStreamingMessage(c.t.Context(), message(contextID, text)))
	c.t.Cleanup(stop)
	first, err, _ := next()
	check.OK(c.t, err)
	return stream{first.(*sdk.Task), next}
}

// rest describes each frame that is left in one line.
func (s stream) rest() (frames []string, err error) {
	for {
		event, err, more := s.next()
		if err != nil || !more {
			return frames, err
		}
		switch e := event.(type) {
		case *sdk.TaskStatusUpdateEvent:
			frames = append(frames, string(e.Status.State))
		case *sdk.TaskArtifactUpdateEvent:
			words := []string{e.Artifact.Name, e.Artifact.Parts[0].Text()}
			for _, value := range gjson.GetManyBytes(agora.ObjectOf(e.Artifact.Parts[0]), "data.kind", "data.name", "data.arguments", "data.text", "data.reason") {
				words = append(words, value.Str)
			}
			frames = append(frames, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		}
	}
}

// accepts reports whether the server lets the token in.
func (s *site) accepts(t *testing.T, token string) bool {
	t.Helper()
	_, err := s.caller(t, token).GetTask(t.Context(), &sdk.GetTaskRequest{ID: "none"})
	if !errors.Is(err, sdk.ErrTaskNotFound) {
		check.Contains(t, err.Error(), "401")
		return false
	}
	return true
}
