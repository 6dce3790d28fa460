package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// Fields of Linux's /proc/PID/status. The peak in rusage will not do: it starts
// from the size of the parent.
const (
	resident     = "VmRSS:"
	peakResident = "VmHWM:"
)

func (s *server) procFile(name string) (string, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.cmd.Process.Pid, name))
	if err != nil {
		return "", fmt.Errorf("the benchmark reads CPU time and memory as Linux gives them: %w", err)
	}
	return string(text), nil
}

// memory returns one of the running server's sizes, in bytes.
func (s *server) memory(field string) (int64, error) {
	status, err := s.procFile("status")
	if err != nil {
		return 0, err
	}
	_, value, _ := strings.Cut(status, field)
	var kib int64
	if _, err := fmt.Sscan(value, &kib); err != nil {
		return 0, fmt.Errorf("read %s %w", field, err)
	}
	return kib << 10, nil
}

// cpuSoFar returns the running server's user and system time, to 10 ms.
func (s *server) cpuSoFar() (time.Duration, error) {
	stat, err := s.procFile("stat")
	if err != nil {
		return 0, err
	}
	afterName := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	var user, system time.Duration
	_, err = fmt.Sscan(afterName[11]+" "+afterName[12], &user, &system)
	return (user + system) * 10 * time.Millisecond, err
}
