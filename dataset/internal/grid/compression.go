package grid

import (
	"bufio"
	"compress/gzip"
	"path/filepath"
	"strings"
)

// decompress makes the content that of the archive, if it is one.
func (s *Source) decompress() error {
	if !s.StartsWith("\x1f\x8b") {
		return nil
	}
	content, err := gzip.NewReader(s.In)
	if err != nil {
		return err
	}
	s.In = bufio.NewReaderSize(content, BlockBytes/4)
	s.File = nil
	return nil
}

// Extension returns that of the file's name in lower case, looking past .gz.
func (s *Source) Extension() string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(s.Name), ".gz"))
}
