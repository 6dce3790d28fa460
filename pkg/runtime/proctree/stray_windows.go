package proctree

// KillStrays does nothing, since Windows does not show another process's environment.
func KillStrays(string, string) error { return nil }
