package bridge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agora/agora/pkg/logs"
)

// Main is a whole program for the plugin, and does not return:
//
//	PROGRAM generate DIR|FILE.tgz   write the package, which runs this program
//	PROGRAM serve                   what the package runs
func (p *Plugin) Main() {
	name := filepath.Base(os.Args[0])
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "serve":
		err = p.Serve(context.Background())
		logs.FlushAll()
	case len(args) == 2 && args[0] == "generate" && args[1] != "" && args[1][0] != '-':
		err = p.generateForSelf(args[1])
	default:
		fmt.Fprintf(os.Stderr, "usage: %s generate DIR|FILE.tgz\nWrites the DSH plugin %s, which runs `%[1]s serve`.\n", name, p.Package)
		os.Exit(2)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (p *Plugin) generateForSelf(out string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if strings.Contains(self, string(filepath.Separator)+"go-build") {
		return errors.New("the package would name a temporary program; use go build or go install, not go run")
	}
	if out, err = filepath.Abs(out); err != nil {
		return err
	}
	if err := p.Generate(out, Program{Path: self, Args: []string{"serve"}}); err != nil {
		return err
	}
	fmt.Printf("Wrote %s. To install it:\n  dsh plugin --profile web add %q\n", p.Package, out)
	return nil
}
