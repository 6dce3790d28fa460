package action

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// The Host API counts a wait in milliseconds.
const (
	waitKey       = "wait_seconds"
	waitMillisKey = "waitTimeoutMs"
)

// Endpoints returns the name of every action in the Host API.
func Endpoints() []string { return inHostAPI.all() }

// CallEndpoint runs the action behind one of the [Endpoints]. The body, as decoded
// from a JSON object, has the action's parameters in camelCase, and is tidied as
// [Call] does. Any other name is [agora.ErrNotFound].
func CallEndpoint(ctx context.Context, env Env, name string, body map[string]any) (Reply, error) {
	e, found := inHostAPI.find(name)
	if !found {
		return Reply{}, agora.Errorf(agora.ErrNotFound, "there is no endpoint %q", line(name, 64))
	}
	var known []string
	args := map[string]any{}
	for _, key := range parameters(e.input) {
		known = append(known, bodyKey(key))
		args[key] = body[bodyKey(key)]
	}
	if err := refuseUnknown(body, known, name); err != nil {
		return Reply{}, err
	}
	args = tidy(args)
	if given := args[waitKey]; given != nil {
		ms, isNumber := given.(float64)
		if !isNumber || ms < 0 || ms > MaxWaitSeconds*1000 {
			return Reply{}, agora.Invalidf(waitMillisKey, "must be a number from 0 to %d", MaxWaitSeconds*1000)
		}
		args[waitKey] = math.Ceil(ms / 1000)
		if wait := time.Duration(ms * float64(time.Millisecond)); wait > 0 {
			env.MaxWait = min(wait, cmp.Or(env.MaxWait, wait))
		}
	}
	reply, err := e.call(ctx, env, args)
	return reply, e.respell(err, bodyKey)
}

func bodyKey(key string) string {
	if key == waitKey {
		return waitMillisKey
	}
	parts := strings.Split(key, "_")
	for i, part := range parts[1:] {
		parts[i+1] = strings.ToUpper(part[:1]) + part[1:]
	}
	return strings.Join(parts, "")
}
