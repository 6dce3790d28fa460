//go:build linux

// Command verify times agora-manifest verify beside sha256sum on one large
// package, and reports the peak memory of each.
//
//	go -C testdata/bench run ./verify
package main

import (
	"bytes"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const memoryLimitMiB = 32

func main() {
	mebibytes := flag.Int64("mib", 1024, "size of the package in MiB")
	runs := flag.Int("runs", 5, "runs of each program, interleaved")
	flag.Parse()
	if err := run(*mebibytes<<20, max(*runs, 1)); err != nil {
		fmt.Fprintln(os.Stderr, "verify:", err)
		os.Exit(1)
	}
}

type contender struct {
	name    string
	command []string
	times   []time.Duration
	peakKiB int64
}

func run(size int64, runs int) error {
	dir, err := os.MkdirTemp("", "agora-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "agora-manifest")
	if err := prepare(dir, program, size); err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(dir, "p.manifest.json"))
	if err != nil {
		return err
	}
	ours := &contender{name: "agora-manifest verify", command: []string{program, "verify", "--key", "k.pub", "--package", "p.tgz", "p.manifest.json"}}
	peer := &contender{name: "sha256sum", command: []string{"sha256sum", "p.tgz"}}
	for range runs {
		for _, c := range []*contender{ours, peer} {
			started := time.Now()
			out, state, err := execute(dir, c.command...)
			if err != nil {
				return err
			}
			c.times = append(c.times, time.Since(started))
			c.peakKiB = max(c.peakKiB, state.SysUsage().(*syscall.Rusage).Maxrss)
			if digest, _, _ := bytes.Cut(out, []byte(" ")); c == peer && !bytes.Contains(manifest, digest) {
				return fmt.Errorf("sha256sum gives %s, which is not the manifest's digest", digest)
			}
		}
	}
	fmt.Printf("A package of %d MiB, medians of %d runs.\n\n| Program | Time | Peak memory | Its time over ours |\n|---|---:|---:|---:|\n", size>>20, runs)
	for _, c := range []*contender{ours, peer} {
		fmt.Printf("| `%s` | %.2f s | %.1f MiB | %.2f |\n", c.name, c.median(), float64(c.peakKiB)/1024, c.median()/ours.median())
	}
	if ours.peakKiB >= memoryLimitMiB<<10 {
		return fmt.Errorf("it must stay under %d MiB", memoryLimitMiB)
	}
	return nil
}

func (c *contender) median() float64 {
	return slices.Sorted(slices.Values(c.times))[len(c.times)/2].Seconds()
}

// prepare builds the program, and signs a package of random bytes with it.
func prepare(dir, program string, size int64) error {
	pkg, err := os.Create(filepath.Join(dir, "p.tgz"))
	if err != nil {
		return err
	}
	defer pkg.Close()
	if _, err := io.CopyN(pkg, rand.Reader, size); err != nil {
		return err
	}
	if _, _, err := execute("../..", "go", "build", "-o", program, "./cmd/agora-manifest"); err != nil {
		return err
	}
	for _, args := range []string{"keygen --out k", "init --publisher bench p.tgz", "sign --key k.key --package p.tgz p.manifest.json"} {
		if _, _, err := execute(dir, append([]string{program}, strings.Fields(args)...)...); err != nil {
			return err
		}
	}
	return nil
}

func execute(dir string, words ...string) ([]byte, *os.ProcessState, error) {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w", strings.Join(words, " "), err)
	}
	return out, cmd.ProcessState, err
}
