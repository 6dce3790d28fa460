package node

import (
	"os"
	"slices"
)

// exclusiveNames returns marked with every other name of the same folders, and for
// each further name of a folder the first that was marked.
func exclusiveNames(workspaces []Workspace, marked []string) (all []string, sameFolder map[string]string) {
	folders := map[string]os.FileInfo{}
	for _, w := range workspaces {
		folders[w.Name], _ = os.Stat(w.Dir) // one that has just gone is the same as no other
	}
	all, sameFolder = slices.Clone(marked), map[string]string{}
	for _, w := range workspaces {
		i := slices.IndexFunc(marked, func(name string) bool { return os.SameFile(folders[name], folders[w.Name]) })
		if i < 0 || marked[i] == w.Name {
			continue
		}
		sameFolder[w.Name] = marked[i]
		if !slices.Contains(all, w.Name) {
			all = append(all, w.Name)
		}
	}
	return all, sameFolder
}

func (o *Options) exclusiveRooms() map[string]chan struct{} {
	rooms := map[string]chan struct{}{}
	for _, name := range o.ExclusiveWorkspaces {
		rooms[name] = make(chan struct{}, 1)
	}
	for name, first := range o.sameFolder {
		rooms[name] = rooms[first]
	}
	return rooms
}
