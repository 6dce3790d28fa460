package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"

	"github.com/agora/agora/pkg/textfile"
	"github.com/agora/agora/signing"
)

// createFile writes a new file, and never one that exists.
func createFile(path string, data []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is; choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// replaceFile swaps a file's content in one step, and keeps its permissions and any link to it.
func replaceFile(path string, data []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	defer textfile.SyncFolder(filepath.Dir(path)) // so that a crash cannot undo a revocation
	return atomicwriter.WriteFile(path, data, mode)
}

func readPublicKey(path string) (ed25519.PublicKey, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	key, err := signing.ParsePublicKey(text)
	if err != nil && filepath.Ext(path) != ".pub" {
		return nil, fmt.Errorf("%s: %w; give the .pub file", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}
