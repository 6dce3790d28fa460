package git

import (
	"context"
	"fmt"
	"os"
	"regexp"
)

var (
	filterKey = regexp.MustCompile(`^filter\.(.*)\.(clean|smudge|process)$`)
	driverKey = regexp.MustCompile(`^merge\..*\.driver$`)
	// Git LFS, as a filter of the user's, would run these.
	lfsKey  = regexp.MustCompile(`^(lfs\.(extension|customtransfer)\..*|core\.(sshcommand|askpass)|credential\.(.*\.)?helper)$`)
	hookKey = regexp.MustCompile(`^(hook\..*)\.command$`)
)

// distrustConfig overrides each setting by which the repository could have git
// run a program, and supplies an identity if there is none.
func (t *Tree) distrustConfig(ctx context.Context) error {
	out, err := t.pipe(ctx, "", "config", "--list", "--show-scope", "-z")
	if err != nil {
		return err
	}
	user, repository, err := parseConfig(out)
	if err != nil {
		return err
	}
	overrides := map[string]string{
		"core.hooksPath": os.DevNull, "core.fsmonitor": "false", "submodule.recurse": "false",
		"core.fsync":     "all",  // a merge that was reported survives a power cut
		"core.longpaths": "true", // on Windows a checkout is deeper than its project
	}
	for key, value := range repository {
		switch trusted := user[key]; {
		case value == trusted:
		case filterKey.MatchString(key):
			name := filterKey.FindStringSubmatch(key)[1]
			overrides[key], overrides["filter."+name+".required"] = trusted, "false"
			t.disabledFilters = append(t.disabledFilters, name)
		case driverKey.MatchString(key) && trusted == "":
			overrides[key] = "exit 1" // a conflict
		case driverKey.MatchString(key), lfsKey.MatchString(key):
			overrides[key] = trusted
		case hookKey.MatchString(key):
			overrides[hookKey.FindStringSubmatch(key)[1]+".enabled"] = "false"
		}
	}
	if user["user.name"]+repository["user.name"] == "" {
		overrides["user.name"] = "Agora"
	}
	if user["user.email"]+repository["user.email"]+os.Getenv("EMAIL") == "" {
		overrides["user.email"] = "agora@localhost"
	}
	// Unlike -c, these variables take a key that has "=" in it.
	n := 0
	for key, value := range overrides {
		t.env = append(t.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value))
		n++
	}
	t.env = append(t.env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", n))
	return nil
}
