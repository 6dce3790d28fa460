package a2a

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
)

// pushConfig is a TaskPushNotificationConfig.
type pushConfig struct {
	ID             string    `json:"id"`
	TaskID         string    `json:"taskId,case:ignore"`
	URL            string    `json:"url"`
	Token          string    `json:"token,omitzero"`
	Authentication *pushAuth `json:"authentication,omitzero"`

	// form, if set, gives what to send in place of a 1.0 stream response.
	form func(*statusUpdate) any
}

type pushAuth struct {
	Scheme      string `json:"scheme"`
	Credentials string `json:"credentials,omitzero"`
}

// pushRequest is the input of getting, listing and deleting push configs.
type pushRequest struct {
	TaskID    string `json:"taskId,case:ignore"`
	ID        string `json:"id"`
	PageSize  int    `json:"pageSize,case:ignore"`
	PageToken string `json:"pageToken,case:ignore"`
}

type pushList struct {
	Configs       []*pushConfig `json:"configs"`
	NextPageToken string        `json:"nextPageToken"`
}

func (c *caller) createPushConfig(ctx context.Context, config *pushConfig) (*pushConfig, error) {
	j, err := c.findForPush(ctx, config.TaskID)
	if err != nil {
		return nil, err
	}
	push, err := config.push("")
	if err != nil {
		return nil, err
	}
	if _, err := c.store.PushSet(ctx, agora.PushSetParams{DispatchID: j.ID, Push: push, Bodies: config.bodies(j)}); err != nil {
		return nil, inPushTerms(err, "")
	}
	return pushConfigOf(j.ID, push), nil
}

// getPushConfig returns the first config if r names none, as A2A 0.3 allows.
func (c *caller) getPushConfig(ctx context.Context, r *pushRequest) (*pushConfig, error) {
	all, err := c.listPushConfigs(ctx, &pushRequest{TaskID: r.TaskID})
	if err != nil {
		return nil, err
	}
	for _, config := range all.Configs {
		if r.ID == "" || r.ID == config.ID {
			return config, nil
		}
	}
	return nil, problemf(sdk.ErrTaskNotFound, "task %s has no push config %.256q", r.TaskID, r.ID)
}

// listPushConfigs pages in the order of ids. A page's token is its last id.
func (c *caller) listPushConfigs(ctx context.Context, r *pushRequest) (*pushList, error) {
	if r.PageSize < 0 {
		return nil, agora.Invalidf("pageSize", "must not be negative")
	}
	j, err := c.findForPush(ctx, r.TaskID)
	if err != nil {
		return nil, err
	}
	stored, err := c.store.PushList(ctx, agora.IDParams{ID: j.ID})
	if err != nil {
		return nil, err
	}
	page := &pushList{Configs: []*pushConfig{}}
	for _, push := range stored.Pushes {
		if r.PageSize > 0 && len(page.Configs) == r.PageSize {
			page.NextPageToken = page.Configs[r.PageSize-1].ID
		} else if push.ID > r.PageToken {
			page.Configs = append(page.Configs, pushConfigOf(j.ID, push))
		}
	}
	return page, nil
}

// deletePushConfig may be repeated.
func (c *caller) deletePushConfig(ctx context.Context, r *pushRequest) (*struct{}, error) {
	j, err := c.findForPush(ctx, r.TaskID)
	if err != nil {
		return nil, err
	}
	p := agora.PushDeleteParams{DispatchID: j.ID, ID: r.ID}
	if err = p.Validate(); err == nil { // an empty id would make no REST path
		_, err = c.store.PushDelete(ctx, p)
	}
	return &struct{}{}, err
}

func (c *caller) findForPush(ctx context.Context, taskID string) (*job, error) {
	if taskID == "" {
		return nil, agora.Invalidf("taskId", "is required")
	}
	j, err := c.find(ctx, taskID)
	if err != nil {
		return nil, renameField(err, map[string]string{"id": "taskId"})
	}
	return j, nil
}

// createWithPush is create for a send that has a push config. A config that is
// refused starts no work, and the send is not answered before both are stored.
func (c *caller) createWithPush(ctx context.Context, r sendRequest) (*job, error) {
	const prefix = "configuration.taskPushNotificationConfig."
	config := r.Configuration.Push
	push, err := config.push(prefix)
	if err != nil {
		return nil, err
	}
	if _, err := c.store.PushCheck(ctx, agora.PushCheckParams{Push: push}); err != nil {
		return nil, inPushTerms(err, prefix)
	}
	// A caller who counts on the push may hang up at once.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*createPatience)
	defer cancel()
	r.Configuration.Push = nil
	j, err := c.create(ctx, &r, false)
	if err != nil {
		return nil, err
	}
	if _, err := c.store.PushSet(ctx, agora.PushSetParams{DispatchID: j.ID, Push: push, Bodies: config.bodies(j)}); err != nil {
		return nil, c.explain(ctx, inPushTerms(err, prefix)).whileWatching(j.ID)
	}
	return j, nil
}

// push returns the config as the store keeps it. The default id comes from the
// URL, so that a retried call adds no second config.
func (p *pushConfig) push(fieldPrefix string) (agora.Push, error) {
	sum := sha256.Sum256([]byte(p.URL))
	push := agora.Push{ID: cmp.Or(p.ID, fmt.Sprintf("push-%x", sum[:8])), PushReceiver: agora.PushReceiver{URL: p.URL, Token: p.Token}}
	if auth := p.Authentication; auth != nil && *auth != (pushAuth{}) {
		if auth.Scheme == "" || strings.Contains(auth.Scheme, " ") {
			return push, agora.Invalidf(fieldPrefix+"authentication.scheme", "must be one word, such as Bearer")
		}
		push.Authorization = strings.TrimSuffix(auth.Scheme+" "+auth.Credentials, " ")
	}
	return push, nil
}

func pushConfigOf(taskID string, push agora.Push) *pushConfig {
	config := &pushConfig{ID: push.ID, TaskID: taskID, URL: push.URL, Token: push.Token}
	if scheme, credentials, _ := strings.Cut(push.Authorization, " "); scheme != "" {
		config.Authentication = &pushAuth{scheme, credentials}
	}
	return config
}

func inPushTerms(err error, prefix string) error {
	return renameField(err, map[string]string{
		"id": prefix + "id", "url": prefix + "url", "token": prefix + "token", "authorization": prefix + "authentication",
	})
}
