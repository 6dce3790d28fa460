package command

import "os"

// preload has nothing to do, since an agent's job object ends it with the node.
func preload(_ *os.File, input string) (rest string) { return input }
