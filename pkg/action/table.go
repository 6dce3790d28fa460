package action

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

const (
	maxCellBytes   = 300 // holds the longest target ref
	maxPromptBytes = 60
	maxListed      = 8
)

// Table aligns rows of untrusted text, safely for a terminal. It overwrites them.
func Table(rows [][]string) string {
	const gap = 2
	widths := map[int]int{}
	for _, row := range rows {
		for i, value := range row {
			row[i] = cmp.Or(cell(value), "-")
			widths[i] = max(widths[i], cellsOf(row[i]))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		for i, value := range row {
			b.WriteString(value)
			if i < len(row)-1 {
				b.WriteString(strings.Repeat(" ", widths[i]-cellsOf(value)+gap))
			}
		}
		b.WriteByte('\n')
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func dispatchTable(dispatches []agora.Dispatch, s Surface) string {
	if len(dispatches) == 0 {
		return ""
	}
	rows := [][]string{{"ID", "STATUS", "TARGET", "CREATED", "PROMPT"}}
	for _, d := range dispatches {
		status := string(d.Status)
		if d.Waiting != "" {
			status += " (" + strings.ReplaceAll(string(d.Waiting), "_", " ") + ")"
		}
		rows = append(rows, []string{s.say(ShortID(d.ID), d.ID), status, d.RuntimeTargetRef, age(d.CreatedAt), line(d.Prompt, maxPromptBytes)})
	}
	return Table(rows)
}

// OneLine makes untrusted text safe to print within a line.
func OneLine[S ~string](s S) string { return strings.Join(strings.Fields(Sanitize(string(s))), " ") }

// line is [OneLine], cut to about maxBytes.
func line(s string, maxBytes int) string {
	if s = OneLine(s); len(s) > maxBytes {
		return agora.Clip(s, maxBytes) + "…"
	}
	return s
}

func cell[S ~string](s S) string { return line(string(s), maxCellBytes) }

func age(t agora.Time) string {
	switch d := max(time.Since(t.Std()), 0); {
	case t == 0:
		return ""
	case d < time.Minute:
		return fmt.Sprintf("%ds ago", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/(24*time.Hour))
	}
}
