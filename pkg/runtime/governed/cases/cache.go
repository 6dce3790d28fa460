package cases

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

const cacheFolder = ".agora-cache"

// MakeCache returns a folder in dir for the caches of sandboxed tools, which cannot
// write the user's. Its tag keeps it from counting as a change.
func MakeCache(dir string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	cache, err := filepath.Abs(filepath.Join(dir, cacheFolder))
	return cache, errors.Join(err, root.MkdirAll(cacheFolder, 0o700),
		root.WriteFile(filepath.Join(cacheFolder, ".gitignore"), []byte("*\n"), 0o600),
		root.WriteFile(filepath.Join(cacheFolder, "CACHEDIR.TAG"), []byte("Signature: 8a477f597d28d172789f06886806bc55\n"), 0o600))
}

// moveGoCache gives a sandboxed command a build cache in its own folder: go stops
// when it cannot write the user's. A GOCACHE in the agent's own env still wins.
func moveGoCache(cmd *exec.Cmd, dir string) error {
	cache, err := MakeCache(dir)
	cmd.Dir = dir // which Environ puts in PWD
	cmd.Env = append(cmd.Environ(), "GOCACHE="+cache)
	return err
}
