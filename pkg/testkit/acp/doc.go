// Package acp gives tests two ACP agents, on Unix: the real Qwen Code against the
// scripted model, and a puppet for what a real agent does not do on request.
package acp
