package grid

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/ident"
)

// A Folder holds the files in a folder and below it, in order of their names. Hidden ones are passed over.
type Folder struct {
	Files  []File
	Others Tally // what is neither a file nor a folder, and links that lead back up
}

// A File is one file of a folder.
type File struct {
	Path string
	ID   string // the path within the folder, with slashes
}

// NewFile returns the file at path, whose id is name.
func NewFile(path, name string) File {
	return File{Path: path, ID: ident.Clean(strings.ToValidUTF8(name, "\uFFFD"))}
}

// Extension returns that of the file's name, in lower case.
func (f File) Extension() string { return strings.ToLower(path.Ext(f.ID)) }

// With returns the files that have one of the extensions. A nil folder has none.
func (f *Folder) With(extensions ...string) []File {
	if f == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Files), func(file File) bool {
		return !slices.Contains(extensions, file.Extension())
	})
}

// list adds the files below a sub-folder. It follows links, but for those that lead back to a folder above.
func (s *Source) list(subFolder string, above []fs.FileInfo) error {
	entries, err := os.ReadDir(filepath.Join(s.Name, subFolder))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s cannot be read: %w", Quote(subFolder), failure.Err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX" {
			continue
		}
		name := path.Join(subFolder, entry.Name())
		file := NewFile(filepath.Join(s.Name, name), name)
		if entry.Type().IsRegular() {
			s.Folder.Files = append(s.Folder.Files, file)
			continue
		}
		target, err := os.Stat(file.Path)
		isTarget := func(other fs.FileInfo) bool { return os.SameFile(other, target) }
		switch {
		case err != nil || target.Mode().IsRegular(): // reading reports a broken link
			s.Folder.Files = append(s.Folder.Files, file)
		case !target.IsDir() || slices.ContainsFunc(above, isTarget):
			s.Folder.Others.Add(Quote(name))
		default:
			if err := s.list(name, append(above, target)); err != nil {
				return err
			}
		}
	}
	return s.Ctx.Err()
}
