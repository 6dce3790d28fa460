package cases

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/agora/agora/pkg/project"
)

// maxLineBytes bounds a line of a report. The rest of a longer one is dropped.
const maxLineBytes = 64 << 10

// report finds one test in the standard output or the files of one run.
type report struct {
	tests  *project.Tests
	test   string
	output io.Writer // for people
	root   *os.Root  // so that no link leads a read or a removal out of the checkout

	// stdout is where the command's standard output goes.
	stdout io.Writer
	fresh  string   // the file for {report}
	files  []string // globs; with none, the report is stdout
	pipe   *io.PipeWriter
	parsed chan finding
}

// openReport removes the reports of earlier runs.
func openReport(tests *project.Tests, dir, test string, output io.Writer) (*report, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &report{tests: tests, test: test, output: output, stdout: output, files: tests.ReportFiles}
	if r.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	if tests.WritesReport() {
		r.fresh = ".agora-report-" + rand.Text()
		r.files = []string{r.fresh}
	}
	if err := r.removeFiles(); err != nil {
		r.root.Close()
		return nil, fmt.Errorf("remove an old report: %w", err)
	}
	if len(r.files) == 0 {
		var reader *io.PipeReader
		reader, r.pipe = io.Pipe()
		r.stdout, r.parsed = r.pipe, make(chan finding, 1)
		go func() {
			r.parsed <- r.parse(reader)
			_, _ = io.Copy(output, reader) // the command must not block on what a parser left
		}()
	}
	return r, nil
}

func (r *report) freshPath() string { return filepath.Join(r.root.Name(), r.fresh) }

// read is called once, when the command has ended.
func (r *report) read() (found finding) {
	if r.pipe != nil {
		r.pipe.Close()
		found = <-r.parsed
	}
	names := r.names()
	if r.pipe == nil && len(names) == 0 {
		found.doubt("the command wrote none")
	}
	for _, name := range names {
		found.add(r.readFile(name))
	}
	// node --test reports a file in which no test ran as a test that passed.
	if _, err := r.root.Stat(r.test); err == nil && r.tests.Selector == project.SelectRegexp && filepath.Ext(r.test) != "" {
		found.doubt("%q is a file, and no test", r.test)
	}
	return found
}

func (r *report) readFile(name string) finding {
	if info, err := r.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return finding{flaw: fmt.Errorf("%s is not a plain file", name)}
	}
	f, err := r.root.Open(name)
	if err != nil {
		return finding{flaw: err}
	}
	defer f.Close()
	return r.parse(f)
}

func (r *report) parse(text io.Reader) finding {
	switch {
	case r.tests.Format == project.GoJSON:
		return parseGoJSON(text, r.test, r.output)
	case r.tests.Format == project.TAP:
		return parseTAP(io.TeeReader(text, r.output), r.test)
	case r.pipe != nil:
		return parseJUnit(io.TeeReader(text, r.output), r.test, r.tests.Selector, io.Discard)
	default:
		return parseJUnit(text, r.test, r.tests.Selector, r.output)
	}
}

func (r *report) names() (names []string) {
	for _, glob := range r.files {
		matches, _ := fs.Glob(r.root.FS(), glob) // the project file's reader has checked it
		names = append(names, matches...)
	}
	return names
}

func (r *report) removeFiles() error {
	for _, name := range r.names() {
		if err := r.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (r *report) close() {
	if r.pipe != nil {
		r.pipe.Close()
	}
	_ = r.removeFiles() // the next run tries again, and refuses to start if it cannot
	r.root.Close()
}

// lines yields each line without its end.
func lines(r io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		reader := bufio.NewReaderSize(r, maxLineBytes)
		for continued := false; ; {
			line, more, err := reader.ReadLine()
			if err != nil || !continued && !yield(strings.TrimSuffix(string(line), "\r")) {
				return
			}
			continued = more
		}
	}
}
