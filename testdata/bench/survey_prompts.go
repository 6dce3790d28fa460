package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// promptJobs sends a long prompt to the echo agent in each way, and reads the whole answer.
func promptJobs(ctx context.Context, s *surveySite) ([]surveyJob, error) {
	size := agora.MaxPromptChars / 10 * s.scale
	job := func(name string, send func(context.Context, string) (string, time.Duration, error)) surveyJob {
		return surveyJob{name, size, "characters", func(ctx context.Context) (time.Duration, error) {
			prompt := s.text(size)
			answer, took, err := send(ctx, prompt)
			return took, wantText(err, answer, prompt)
		}}
	}
	return []surveyJob{
		job("Prompt by `run`", s.promptByCLI),
		job("Prompt by A2A", s.promptByA2A),
		job("Prompt by MCP, and every part of its answer", s.promptByMCP),
	}, s.serve(ctx)
}

func (s *surveySite) promptByCLI(ctx context.Context, prompt string) (string, time.Duration, error) {
	out, took, err := s.command(ctx, prompt, "run")
	return strings.TrimSuffix(out, "\n"), took, err
}

type fields = map[string]any

// rpc makes a JSON-RPC call, and returns its result.
func rpc[T any](ctx context.Context, s *surveySite, path, method string, params fields) (T, time.Duration, error) {
	var reply struct {
		Result T            `json:"result"`
		Error  agora.Object `json:"error"`
	}
	took, err := s.post(ctx, "admin", path, fields{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, &reply)
	if err == nil && len(reply.Error) > 0 {
		err = fmt.Errorf("%s: %s", method, reply.Error)
	}
	return reply.Result, took, err
}

func (s *surveySite) promptByA2A(ctx context.Context, prompt string) (answer string, took time.Duration, err error) {
	result, took, err := rpc[struct {
		Task struct {
			Artifacts []struct {
				Parts []struct {
					Text string `json:"text"`
				} `json:"parts"`
			} `json:"artifacts"`
		} `json:"task"`
	}](ctx, s, "/a2a", "SendMessage", fields{"message": fields{"messageId": rand.Text(), "role": "ROLE_USER", "parts": []fields{{"text": prompt}}}})
	for _, artifact := range result.Task.Artifacts {
		for _, part := range artifact.Parts {
			answer += part.Text
		}
	}
	return answer, took, err
}

var nextOffset = regexp.MustCompile(`offset (\d+)`)

func (s *surveySite) promptByMCP(ctx context.Context, prompt string) (string, time.Duration, error) {
	var answer strings.Builder
	var total time.Duration
	for arguments := (fields{"action": "dispatch", "prompt": prompt, "wait_seconds": 20}); ; {
		result, took, err := rpc[struct {
			Structured struct {
				Data agora.Dispatch `json:"data"`
				Next string         `json:"next"`
			} `json:"structuredContent"`
		}](ctx, s, "/mcp", "tools/call", fields{"name": "agora_task", "arguments": arguments})
		d := result.Structured.Data
		if err != nil || d.ResultEnvelope == nil {
			return "", 0, err
		}
		answer.WriteString(d.ResultEnvelope.Answer)
		total += took
		next := nextOffset.FindStringSubmatch(result.Structured.Next)
		if next == nil {
			return answer.String(), total, nil
		}
		offset, _ := strconv.Atoi(next[1]) // only digits
		arguments = fields{"action": "dispatch_status", "dispatch_id": d.ID, "offset": offset}
	}
}
