package proctree

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
)

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
})

func listProcesses() ([]process, error) {
	entries, err := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := readProcess(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all, err
}

// Positions in /proc/PID/stat, counted from the field after the command's name.
const (
	statState   = 0
	statParent  = 1
	statSession = 3
	statThreads = 17
	statStarted = 19
)

func readProcess(pid int) (process, bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The name is in parentheses and may hold any character.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if err != nil || len(fields) <= statStarted {
		return process{}, false
	}
	p := process{identity: identity{pid: pid}}
	p.parent, _ = strconv.Atoi(fields[statParent])
	p.session, _ = strconv.Atoi(fields[statSession])
	p.started, _ = strconv.ParseInt(fields[statStarted], 10, 64)
	// A process also shows as a zombie when only its main thread has ended.
	p.dead = fields[statState] == "Z" && fields[statThreads] == "1"
	return p, true
}

// environment returns what the process was started with, or nothing if it is not ours to read.
func environment(pid int) []byte {
	env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return env
}
