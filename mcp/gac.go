package mcp

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
)

// Projects are the folders on this machine in which a caller may govern changes.
// Over HTTP it picks one by name, and no other path is ever read. On stdio, where
// it runs as the same user, it may also give any absolute path.
type Projects struct {
	// NodeID is the node that works in them.
	NodeID string
	// Folders starts with the default project.
	Folders []Folder
	// AlwaysList offers the tools even while no folder has a project file.
	AlwaysList bool

	byPath bool
}

// Folder is one of [Projects]: the name of a workspace of the node, and its absolute path.
type Folder struct{ Name, Dir string }

func (p Projects) offer(s *server.MCPServer, handler func(runner) server.ToolHandlerFunc) {
	if len(p.Folders) == 0 {
		return
	}
	// A folder may opt in at any time, so each listing looks again.
	server.WithToolFilter(p.ofUse)(s)
	for _, t := range action.ExplicitGacTools(p.howToName()) {
		tool := mcpgo.NewToolWithRawSchema(t.Name, t.Description, t.InputSchema())
		runsAgents := t.Name == action.GacTask || t.Name == action.GacExpert
		tool.Annotations = mcpgo.ToolAnnotation{ReadOnlyHint: new(t.Name == action.GacEvidence), DestructiveHint: &runsAgents, OpenWorldHint: &runsAgents}
		s.AddTool(tool, handler(p.runner(t)))
	}
}

// ofUse keeps the gac tools out of the context of those who have no governed project.
func (p Projects) ofUse(_ context.Context, tools []mcpgo.Tool) []mcpgo.Tool {
	isGac := func(t mcpgo.Tool) bool { return t.Name != action.ToolName }
	if p.AlwaysList || !slices.ContainsFunc(tools, isGac) || slices.ContainsFunc(p.Folders, Folder.optedIn) {
		return tools
	}
	return slices.DeleteFunc(slices.Clone(tools), isGac)
}

func (f Folder) optedIn() bool {
	_, err := os.Lstat(filepath.Join(f.Dir, project.File))
	return !errors.Is(err, fs.ErrNotExist)
}

func (p Projects) runner(t action.GacTool) runner {
	return func(ctx context.Context, env action.Env, args map[string]any) (*mcpgo.CallToolResult, error) {
		env.Seat = action.Seat{Locate: func(ctx context.Context, name string) (agora.Checkout, error) {
			if err := p.admit(ctx, env.Store); err != nil {
				return agora.Checkout{}, err
			}
			return p.locate(name)
		}}
		reply, err := t.Call(ctx, env, args)
		if err != nil {
			return nil, err
		}
		// Some clients show a model only the structured part, whose data is an outline.
		return success(struct {
			action.Reply
			Message string `json:"message"`
		}{reply, reply.Text}, reply.Text)
	}
}

func (p Projects) howToName() string {
	if p.byPath {
		return "The absolute path of the project's folder. Default " + p.Folders[0].Dir + "."
	}
	var names []string
	for _, f := range p.Folders {
		names = append(names, f.Name)
	}
	return "The name of the workspace that is the project, one of: " + strings.Join(names, ", ") + ". Default " + names[0] + "."
}

// admit lets a remote caller read the folders only if it may use their node.
func (p Projects) admit(ctx context.Context, store Store) error {
	if p.byPath {
		return nil
	}
	agents, err := action.AgentsOn(ctx, store, p.NodeID)
	if err == nil && len(agents) == 0 {
		err = agora.Errorf(agora.ErrForbidden, "the projects are on node %s, and this token may use none of its agents", p.NodeID)
	}
	return err
}

func (p Projects) locate(name string) (agora.Checkout, error) {
	for _, f := range p.Folders {
		if name == "" || name == f.Name {
			return agora.Checkout{NodeID: p.NodeID, Root: f.Dir}, nil
		}
	}
	if p.byPath && filepath.IsAbs(name) {
		return agora.Checkout{NodeID: p.NodeID, Root: name}, nil
	}
	return agora.Checkout{}, agora.Invalidf("project", "%.100q is not offered. %s", name, p.howToName())
}
