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

// process is the id of a running process.
type process int

func (s *server) process() process                   { return process(s.cmd.Process.Pid) }
func (s *server) memory(field string) (int64, error) { return s.process().memory(field) }
func (s *server) cpuSoFar() (time.Duration, error)   { return s.process().cpuSoFar() }

func (p process) procFile(name string) (string, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, name))
	if err != nil {
		return "", fmt.Errorf("the benchmark reads CPU time and memory as Linux gives them: %w", err)
	}
	return string(text), nil
}

// memory returns one of the process's sizes, in bytes.
func (p process) memory(field string) (int64, error) {
	status, err := p.procFile("status")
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

// cpuSoFar returns the user and system time of the process and of its ended children, to 10 ms.
func (p process) cpuSoFar() (time.Duration, error) {
	stat, err := p.procFile("stat")
	if err != nil {
		return 0, err
	}
	afterName := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	var user, system, childUser, childSystem time.Duration
	_, err = fmt.Sscan(strings.Join(afterName[11:15], " "), &user, &system, &childUser, &childSystem)
	return (user + system + childUser + childSystem) * 10 * time.Millisecond, err
}
