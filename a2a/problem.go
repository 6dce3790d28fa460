package a2a

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/errordetails"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// problem is an error as a caller is told it, on any binding.
type problem struct {
	kind    error // one of a2a-go's sentinels
	message string
	field   string
	taskID  string
	// httpStatus is set where clients and proxies act on the status alone.
	httpStatus int
}

func (p *problem) Error() string { return p.message }

func problemf(kind error, format string, args ...any) *problem {
	return &problem{kind: kind, message: fmt.Sprintf(format, args...)}
}

var errMessageIDUsed = agora.Invalidf("message.messageId",
	"was used before with other content, context or target; give each new message a new id")

// errorCodes names each kind of problem on each binding.
var errorCodes = map[error]struct {
	rpc, http int
	grpc      string
}{
	sdk.ErrParseError:                   {-32700, http.StatusBadRequest, "INVALID_ARGUMENT"},
	sdk.ErrInvalidRequest:               {-32600, http.StatusBadRequest, "INVALID_ARGUMENT"},
	sdk.ErrMethodNotFound:               {-32601, http.StatusNotImplemented, "UNIMPLEMENTED"},
	sdk.ErrInvalidParams:                {-32602, http.StatusBadRequest, "INVALID_ARGUMENT"},
	sdk.ErrInternalError:                {-32603, http.StatusInternalServerError, "INTERNAL"},
	sdk.ErrServerError:                  {-32000, http.StatusServiceUnavailable, "UNAVAILABLE"},
	sdk.ErrTaskNotFound:                 {-32001, http.StatusNotFound, "NOT_FOUND"},
	sdk.ErrTaskNotCancelable:            {-32002, http.StatusBadRequest, "FAILED_PRECONDITION"},
	sdk.ErrPushNotificationNotSupported: {-32003, http.StatusBadRequest, "FAILED_PRECONDITION"},
	sdk.ErrUnsupportedOperation:         {-32004, http.StatusBadRequest, "FAILED_PRECONDITION"},
	sdk.ErrUnsupportedContentType:       {-32005, http.StatusBadRequest, "INVALID_ARGUMENT"},
	sdk.ErrVersionNotSupported:          {-32009, http.StatusBadRequest, "FAILED_PRECONDITION"},
	// The specification leaves these two JSON-RPC codes open; they are a2a-go's.
	sdk.ErrUnauthenticated: {-31401, http.StatusUnauthorized, "UNAUTHENTICATED"},
	sdk.ErrUnauthorized:    {-31403, http.StatusForbidden, "PERMISSION_DENIED"},
}

// info returns the error's google.rpc.ErrorInfo.
func (p *problem) info() *errordetails.Typed {
	metadata := map[string]string{}
	if p.field != "" {
		metadata["field"] = p.field
	}
	if p.taskID != "" {
		metadata["taskId"] = p.taskID
	}
	return errordetails.NewErrorInfo(sdk.ErrorReason(p.kind), sdk.ProtocolDomain, metadata)
}

// whileWatching returns p as the end of a wait, which is not the end of the task.
func (p problem) whileWatching(taskID string) *problem {
	p.taskID = taskID
	p.message += "; task " + taskID + " is kept, and GetTask finds it"
	return &p
}

// explain returns what the caller may know of err, and logs what is left out.
func (c *caller) explain(ctx context.Context, err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	public := agora.Public(err)
	if ctx.Err() != nil && agora.Retryable(public) {
		// Had the caller hung up instead, nobody would read this.
		public = agora.Errorf(agora.ErrUnavailable, "the server is shutting down")
		if cause, ok := errors.AsType[*agora.Error](context.Cause(ctx)); ok {
			public = cause
		}
	}
	public = agora.Relayed(public, func(err error) { c.log.Warn("cannot reach the store", "error", err) })
	p := &problem{kind: sdk.ErrInvalidParams, message: public.Message, field: public.Field}
	switch public.Code {
	case agora.ErrInvalid, agora.ErrConflict:
	case agora.ErrNotFound, agora.ErrGone:
		p.kind = sdk.ErrTaskNotFound
	case agora.ErrNoToken, agora.ErrBadToken:
		p.kind, p.httpStatus = sdk.ErrUnauthenticated, http.StatusUnauthorized
	case agora.ErrForbidden:
		p.kind, p.httpStatus = sdk.ErrUnauthorized, http.StatusForbidden
	case agora.ErrTooLarge:
		p.kind, p.httpStatus = sdk.ErrInvalidRequest, http.StatusRequestEntityTooLarge
	case agora.ErrUnavailable, agora.ErrOverloaded:
		p.kind, p.httpStatus = sdk.ErrServerError, httpx.Status(public.Code)
	default:
		p.kind = sdk.ErrInternalError
	}
	c.logIfInternal(public)
	return p
}

func (c *caller) logIfInternal(err error) {
	if public := agora.Public(err); public.Code == agora.ErrInternal {
		c.log.Error("A2A call failed", "error", cmp.Or(public.Cause, err))
	}
}

// inSendTerms restates the store's refusal of a dispatch as a fault in the send.
func inSendTerms(err error, to route) error {
	switch public := agora.Public(err); {
	case public.Code == agora.ErrConflict && public.Field == "idempotency_key":
		return errMessageIDUsed
	case strings.HasPrefix(public.Message, "runtime_target_ref is required"): // some clients can be given only a URL
		err = &agora.Error{Code: agora.ErrInvalid, Field: public.Field, Message: public.Message + "; or call one agent at its own address, " + targetAddress}
	case public.Code == agora.ErrNotFound: // the target, not a task
		err = &agora.Error{Code: agora.ErrInvalid, Field: public.Field, Message: public.Message}
	}
	return renameField(err, map[string]string{
		"runtime_target_ref":    to.field,
		"text":                  "message.parts",
		"priority":              termsField + ".priority",
		"queue_seconds":         termsField + ".queueSeconds",
		"limits.max_seconds":    termsField + ".maxSeconds",
		"limits.max_tokens":     termsField + ".maxTokens",
		"limits.max_tool_calls": termsField + ".maxToolCalls",
		"prompt":                "message.parts",
		"idempotency_key":       "message.messageId",
		"context_id":            "message.contextId",
	})
}

// renameField gives the field that err names the name that the caller knows.
func renameField(err error, names map[string]string) error {
	renamed := *agora.Public(err)
	name, ok := names[renamed.Field]
	if !ok {
		return err
	}
	renamed.Message, renamed.Field = strings.Replace(renamed.Message, renamed.Field, name, 1), name
	return &renamed
}
