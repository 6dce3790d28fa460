//go:build linux || darwin

package proctree

// KillStrays ends the processes that were started with a variable set to a value
// that is theirs alone, and their descendants. It is for those that another
// program started, and does nothing on Windows.
func KillStrays(variable, value string) error {
	s := newSearch()
	s.markers, s.oldest = [][]byte{[]byte(variable + "=" + value + "\x00")}, 0
	return s.kill()
}
