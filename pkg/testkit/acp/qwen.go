//go:build unix

package acp

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

// The approval mode is left as it comes, in which Qwen Code writes without asking.
const qwenSettings = `{
  "general": {"enableAutoUpdate": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "ui": {"enableFollowupSuggestions": false},
  "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false},
  "security": {"auth": {"selectedType": "openai"}},
  "modelProviders": {"openai": [
    {"id": "scripted", "envKey": "OPENAI_API_KEY", "baseUrl": "$OPENAI_BASE_URL"},
    {"id": "second", "envKey": "OPENAI_API_KEY", "baseUrl": "$OPENAI_BASE_URL"}
  ]}
}`

// QwenEnv returns the environment in which "qwen" is the pinned Qwen Code, with
// a home of its own, that talks only to model. Without one it skips the test.
func QwenEnv(t testing.TB, model *dsh.Model) map[string]string {
	t.Helper()
	install := check.Env(t, "AGORA_TEST_ACP", "a folder where testdata/acp is installed with npm ci")
	home := t.TempDir()
	env := map[string]string{
		"PATH": filepath.Join(install, "node_modules", ".bin") + ":" + filepath.Dir(dsh.Node(t)) + ":" + os.Getenv("PATH"),
		"HOME": home, "QWEN_HOME": filepath.Join(home, ".qwen"), "TMPDIR": home, "NO_PROXY": "*",
		"OPENAI_BASE_URL": model.URL + "/v1", "OPENAI_API_KEY": "unused", "OPENAI_MODEL": "scripted",
		"QWEN_TELEMETRY_ENABLED": "0", "QWEN_USAGE_STATISTICS_ENABLED": "0",
		"QWEN_CODE_DISABLE_PRECONNECT": "1", "QWEN_CODE_NO_RELAUNCH": "true",
	}
	settings := os.Expand(qwenSettings, func(name string) string { return env[name] })
	check.OK(t, os.Mkdir(env["QWEN_HOME"], 0o700))
	check.OK(t, os.WriteFile(filepath.Join(env["QWEN_HOME"], "settings.json"), []byte(settings), 0o600))
	return env
}

// WriteFile returns the reply with which the model has Qwen Code write a file.
func WriteFile(path, content string) dsh.Reply {
	return dsh.Call("write_file", map[string]string{"file_path": path, "content": content})
}
