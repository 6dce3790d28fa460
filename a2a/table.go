package a2a

import "context"

// operation is one of A2A's eleven, with its name on each binding.
type operation struct {
	method       string // in JSON-RPC
	legacyMethod string // in 0.3, if that has it
	// verbs and path are its HTTP+JSON route. A name in braces is a field of the input.
	verbs, path string
	// run returns a *feed to stream, or a value to encode.
	run func(context.Context, *call, decoder) (any, error)
}

// decoder fills an operation's input from a request.
type decoder interface{ decode(in any) error }

const pushPath = "tasks/{taskId}/pushNotificationConfigs"

var operations = []operation{
	{"SendMessage", "message/send", "POST", "message:send", runs((*call).send)},
	{"SendStreamingMessage", "message/stream", "POST", "message:stream", runs((*call).sendStreaming)},
	// The specification's text has POST, and its proto file GET.
	{"SubscribeToTask", "tasks/resubscribe", "GET, POST", "tasks/{id}:subscribe", runs((*call).subscribeToTask)},
	{"CancelTask", "tasks/cancel", "POST", "tasks/{id}:cancel", runs((*call).cancelTask)},
	{"GetTask", "tasks/get", "GET", "tasks/{id}", runs((*call).getTask)},
	{"ListTasks", "", "GET", "tasks", runs((*call).listTasks)},
	{"CreateTaskPushNotificationConfig", "tasks/pushNotificationConfig/set", "POST", pushPath, runs((*call).createPushConfig)},
	{"ListTaskPushNotificationConfigs", "tasks/pushNotificationConfig/list", "GET", pushPath, runs((*call).listPushConfigs)},
	{"GetTaskPushNotificationConfig", "tasks/pushNotificationConfig/get", "GET", pushPath + "/{id}", runs((*call).getPushConfig)},
	{"DeleteTaskPushNotificationConfig", "tasks/pushNotificationConfig/delete", "DELETE", pushPath + "/{id}", runs((*call).deletePushConfig)},
	{"GetExtendedAgentCard", "agent/getAuthenticatedExtendedCard", "GET", "extendedAgentCard", runs((*call).extendedCard)},
}

func runs[In, Out any](do func(*call, context.Context, *In) (Out, error)) func(context.Context, *call, decoder) (any, error) {
	return func(ctx context.Context, c *call, request decoder) (any, error) {
		var in In
		if err := request.decode(&in); err != nil {
			return nil, err
		}
		return do(c, ctx, &in)
	}
}

func (c *call) send(ctx context.Context, r *sendRequest) (update, error) {
	r.respell()
	t, err := c.sendMessage(ctx, r, c.pad)
	return update{Task: t}, err
}

func (c *call) sendStreaming(ctx context.Context, r *sendRequest) (*feed, error) {
	r.respell()
	c.streamed = &r.Message
	return c.sendStreamingMessage(ctx, r)
}
