//go:build !unix

package server

import "math"

// maxFiles returns how many files the process may have open.
func maxFiles() int { return math.MaxInt32 }
