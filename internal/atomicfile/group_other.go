//go:build !unix

package atomicfile

import "io/fs"

// groupOf knows none where a file's mode does not say who may read it.
func groupOf(fs.FileInfo) (group uint32, known bool) { return 0, false }
