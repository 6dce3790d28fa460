package node

import (
	"fmt"

	"github.com/agora/agora/pkg/agora"
)

// folderUse is one stretch of time for which a folder was the node's implicit
// workspace, by being where the node was started. Work stays with the folder that
// it was sent to, or a restart from elsewhere would set agents loose there.
type folderUse struct {
	Dir   string     `json:"dir"`
	Since agora.Time `json:"since"` // by the store's clock
}

const maxFolderUses = 32

// useFolder records that dir is the implicit workspace from now on.
func (s *state) useFolder(dir string, now agora.Time) error {
	if last := len(s.Folders) - 1; last >= 0 && s.Folders[last].Dir == dir {
		return nil
	}
	s.Folders = append(s.Folders[max(0, len(s.Folders)+1-maxFolderUses):], folderUse{dir, now})
	if err := writeJSON(s.file, s.identity); err != nil {
		return fmt.Errorf("save the node's workspace: %w", err)
	}
	return nil
}

// folderAt returns the implicit workspace of work that was sent at that time.
func (s *state) folderAt(sent agora.Time) string {
	i := len(s.Folders) - 1
	for i > 0 && s.Folders[i].Since > sent {
		i--
	}
	return s.Folders[i].Dir
}
