package gac

import (
	"context"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/project"
)

const guidance = `Changes to this project are governed, and writes are checked.
- Before you write, call gac_project: begin, then assess, with every path that you will change. The mode is computed.
- Most work is a direct edit, which you make yourself within those paths, with the shell too.
- For a standard or high-risk task, call request_upgrade. Agora asks the user; do not ask for them. With consent, call gac_task create, and leave the files to its builders.
- A task runs by itself, and you are told when a decision is due. Read a design before you approve it.
- Only the tests that Agora ran are evidence. A person approves the merge on the dashboard.`

func (p *plugin) section() bridge.Section {
	return bridge.Section{Name: "governed", Marker: project.File, Render: func(_ context.Context, call bridge.Call) (string, error) {
		if p.env(call).Seat.Child {
			return "", nil
		}
		return guidance, nil
	}}
}
