//go:build unix

package atomicfile

import (
	"io/fs"
	"syscall"
)

func groupOf(file fs.FileInfo) (group uint32, known bool) {
	status, known := file.Sys().(*syscall.Stat_t)
	if !known {
		return 0, false
	}
	return status.Gid, true
}
