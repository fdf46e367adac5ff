//go:build !linux

package dense

func adviseHugePages([]byte) {}
