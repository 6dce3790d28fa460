package git_test

import (
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agora/agora/pkg/git"
	"github.com/agora/agora/pkg/testkit/check"
)

// ranAgain runs the test in a process that permissions bind, unless they bind this one.
func ranAgain(t *testing.T) bool {
	const again = "TEST_BOUND_BY_PERMISSIONS"
	if os.Geteuid() != 0 || os.Getenv(again) != "" {
		return false
	}
	runtime.LockOSThread() // the thread gives up rights, so it must end with the test
	for _, right := range []uintptr{unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH} {
		check.OK(t, unix.Prctl(unix.PR_CAPBSET_DROP, right, 0, 0, 0))
	}
	cmd := exec.Command(check.Must(os.Executable()), "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), again+"=1", "GORACE=atexit_sleep_ms=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return true
}

func restrict(t *testing.T, dir string, mode fs.FileMode) {
	check.OK(t, os.Chmod(dir, mode))
	t.Cleanup(func() { check.OK(t, os.Chmod(dir, 0o700)) })
}

func TestWhatCannotBeReadIsNeitherGoneNorUnchanged(t *testing.T) {
	if ranAgain(t) {
		return
	}
	main, work := newRepo(t, "src/a", "1", "shrinks/x", "x", ".gitignore", "*.env\nout/\n")
	tree := check.Must(git.Open(t.Context(), main.Dir))
	vault := check.Must(tree.NewVault(t.Context(), t.TempDir()))
	// record writes a file in a checkout, and then restricts its folder.
	record := func(t *testing.T, name string, mode fs.FileMode) error {
		p := check.Must(vault.Checkout(t.Context(), main.Head(), main.Head(), t.TempDir()))
		file := filepath.Join(p.Dir, name)
		check.OK(t, os.MkdirAll(filepath.Dir(file), 0o700))
		check.OK(t, os.WriteFile(file, []byte("new"), 0o600))
		restrict(t, filepath.Dir(file), mode)
		status, err := p.Status(t.Context())
		if err != nil {
			return err
		}
		return check.Err(p.Record(t.Context(), append(status.Tracked, status.Added...), math.MaxInt64))
	}
	for name, mode := range map[string]fs.FileMode{"src/a": 0o600, "src/new": 0o300, "fresh/new": 0o600} {
		t.Run("InACheckout/"+name, func(t *testing.T) { check.Fails(t, record(t, name, mode), fs.ErrPermission, filepath.Dir(name)) })
	}
	t.Run("UnlessItIsIgnored", func(t *testing.T) { check.OK(t, record(t, "out/o", 0)) })
	t.Run("AnIgnoredVolumeIsNoObstacle", func(t *testing.T) {
		main.Write("out/data", "another user's")
		restrict(t, main.Path("out"), 0)
		check.OK(t, check.Err(tree.Contents(t.Context())))
		check.OK(t, check.Err(tree.Marks(t.Context())))
		check.OK(t, check.Err(vault.Snapshot(t.Context(), tree, []string{".dsh"}, math.MaxInt64)))
		work.Commit("added", "1")
		check.OK(t, advance(t, main, work.Head()))
	})
	t.Run("ForAWitness", func(t *testing.T) {
		restrict(t, main.Path("src"), 0)
		check.Fails(t, check.Err(tree.Contents(t.Context())), fs.ErrPermission, "src/a")
	})
	t.Run("ASnapshotKeepsTheIndexsVersion", func(t *testing.T) {
		main.Write("volume/data", "another user's")
		restrict(t, main.Path("src"), 0)
		restrict(t, main.Path("volume"), 0o600)
		check.Equal(t, "tree", check.Must(vault.Snapshot(t.Context(), tree, []string{".dsh"}, math.MaxInt64)), main.Git("rev-parse", "HEAD^{tree}"))
	})
	t.Run("InTheWayOfAMerge", func(t *testing.T) {
		work.Commit("shrinks", "file")
		main.Write("shrinks/closed/a.env", "mine", "shrinks/kept.env", "mine")
		restrict(t, main.Path("shrinks/closed"), 0)
		check.Fails(t, advance(t, main, work.Head()), git.ErrInTheWay, "shrinks/closed", "kept.env")
	})
}

// Git names a file from the top of the tree, so it can reach one that an absolute path cannot.
func TestAFileThatIsTooDeepToLookUpIsNotDeleted(t *testing.T) {
	main, _ := newRepo(t, "a", "1")
	deep := strings.Repeat(strings.Repeat("d", 254)+"/", 16) + "file"
	main.Git("update-index", "--add", "--cacheinfo", "100644,"+main.Git("rev-parse", "HEAD:a")+","+deep)
	main.Git("commit", "--quiet", "--message=deep")
	vault := check.Must(check.Must(git.Open(t.Context(), main.Dir)).NewVault(t.Context(), t.TempDir()))
	p := check.Must(vault.Checkout(t.Context(), main.Head(), main.Head(), t.TempDir()))
	root := check.Must(os.OpenRoot(p.Dir))
	defer root.Close()
	check.OK(t, root.WriteFile(deep, []byte("edited"), 0o644))
	check.Fails(t, check.Err(p.Record(t.Context(), []string{deep}, math.MaxInt64)), unix.ENAMETOOLONG)
}
