// Package atomicfile writes files whole or not at all.
//
// The content goes to a temporary file in the destination's folder, which takes the
// destination's name only once it is complete and on the disk.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/eigenpair/eigenpair/internal/terminal"
)

const (
	bufferSize = 256 << 10
	maxLinks   = 40
)

// Write makes what fill writes the content of path. If anything fails, an earlier file
// stays as it was. An earlier file's permissions are kept, and so is a symbolic link
// to it; a read-only one is an error. Devices, named pipes and the process's own output are
// written through, and a terminal is sent nothing that it would obey.
//
// Errors of the file system are a *fs.PathError that names path; fill's own are
// returned as they are.
func Write(path string, fill func(io.Writer) error) error {
	return WriteAll(File{path, fill})
}

// File is a destination, and the function that writes its content.
type File struct {
	Path string
	Fill func(io.Writer) error
}

// WriteAll is Write for files that belong together. None takes its name until all are on the disk.
func WriteAll(files ...File) error {
	var whole []*draft
	for _, file := range files {
		draft, err := file.begin()
		if err != nil {
			return err
		}
		if draft == nil {
			continue
		}
		defer draft.discard()
		if err := draft.write(file.Fill); err != nil {
			return err
		}
		whole = append(whole, draft)
	}
	return commit(whole)
}

// begin returns an empty draft, or nil once it has written through a file that can have none.
func (f File) begin() (*draft, error) {
	existing, err := inspect(f.Path)
	if err != nil {
		return nil, naming(f.Path, err)
	}
	stream := standardStream(existing)
	if stream != nil {
		return nil, pour(stream, f.Path, f.Fill)
	}
	if isSpecial(existing) {
		return nil, writeThrough(f.Path, f.Fill)
	}
	draft, err := newDraft(f.Path, "", existing)
	return draft, naming(f.Path, err)
}

// Check reports, ahead of a long job, why Write could not begin on path. It changes nothing.
func Check(path string) error {
	existing, err := inspect(path)
	if err != nil || isSpecial(existing) || standardStream(existing) != nil {
		return naming(path, err)
	}
	draft, err := newDraft(path, "", existing)
	if err != nil {
		return naming(path, err)
	}
	draft.discard()
	return nil
}

// inspect describes the file that path leads to, or returns nil if there is none yet.
func inspect(path string) (fs.FileInfo, error) {
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && path != "":
		return nil, nil
	case err == nil && existing.IsDir():
		return nil, syscall.EISDIR
	case err == nil && existing.Mode().IsRegular() && standardStream(existing) == nil && isReadOnly(path, existing):
		return nil, errReadOnly
	}
	return existing, err
}

var errReadOnly = errors.New("the file is read-only")

// isReadOnly matters because a rename asks only for the folder's permission. The mode counts for root too.
func isReadOnly(path string, existing fs.FileInfo) bool {
	if existing.Mode()&0o222 == 0 {
		return true
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_ = file.Close() // nothing was written
	}
	return errors.Is(err, fs.ErrPermission)
}

func isSpecial(existing fs.FileInfo) bool {
	return existing != nil && !existing.Mode().IsRegular()
}

// standardStream returns standard output or error if that is the existing file. Under a
// shell's redirection /dev/stdout is a regular file, which must be neither replaced nor rewound.
func standardStream(existing fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(info, existing) {
			return stream
		}
	}
	return nil
}

func writeThrough(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return naming(path, err)
	}
	if err := pour(file, path, fill); err != nil {
		_ = file.Close() // the first error says more
		return err
	}
	return naming(path, file.Close())
}

// pour runs fill on a buffer over file. The buffer remembers an error that fill ignores.
func pour(file *os.File, path string, fill func(io.Writer) error) error {
	if terminal.Is(file) {
		return terminal.Write(file, fill)
	}
	buffer := bufio.NewWriterSize(namingWriter{file, path}, bufferSize)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// namingWriter writes to file and reports errors as those of path.
type namingWriter struct {
	file *os.File
	path string
}

func (w namingWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, naming(w.path, err)
}

// naming restates an error of the file system as one about path. It keeps nil.
func naming(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return &fs.PathError{Op: "cannot write", Path: path, Err: err}
}
