package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
)

// Every flag or argument that names a file says in its tag what the command does with it:
//
//	file:"in"        reads it, or the files of that folder
//	file:"FORMAT"    writes it, in a format of outputFormats
//	file:"folder"    fills it, and checks those files itself
//	updates:"NAME"   an output may replace the input of the flag or argument NAME; commas separate several
//
// So a command has its outputs checked, and closed to those who cannot read its inputs, before it runs.
const (
	fileTag    = "file"
	updatesTag = "updates"
	inputRole  = "in"
	folderRole = "folder"
)

// A checkpointer is a command that may keep a checkpoint beside its output.
type checkpointer interface {
	checkpointPath() string // empty for none
}

// A formatChooser is a command whose flags can change the format that an output's tag names.
type formatChooser interface {
	formatFor(tag string) string
}

// An input is a file or folder that a command reads.
type input struct {
	path     string // as the command line names it, or the folder that holds it
	status   fs.FileInfo
	inFolder bool
}

// files are those that a command line names.
type files struct {
	inputs  []string
	outputs []output
}

// filesOf collects a command's files from its tags.
func filesOf(command *kong.Node) files {
	values := valuesOf(command)
	paths := map[string]string{}
	for _, value := range values {
		if value.Tag.Has(fileTag) {
			paths[value.Name] = value.Target.String()
		}
	}
	var f files
	for _, value := range values {
		path := paths[value.Name]
		role := value.Tag.Get(fileTag)
		if chooser, ok := command.Target.Addr().Interface().(formatChooser); ok {
			role = chooser.formatFor(role)
		}
		switch {
		case path == "" || role == folderRole:
		case role == inputRole:
			f.addInput(path)
		default:
			out := output{path: path, format: outputFormats[role](path)}
			for name := range strings.SplitSeq(value.Tag.Get(updatesTag), ",") {
				out.updates = append(out.updates, paths[name])
			}
			f.addOutput(out)
		}
	}
	if keeper, ok := command.Target.Addr().Interface().(checkpointer); ok && keeper.checkpointPath() != "" {
		f.addOutput(output{path: keeper.checkpointPath(), format: checkpointFormat})
	}
	return f
}

func (f *files) addInput(path string) {
	f.inputs = append(f.inputs, path)
	uncompressed := strings.TrimSuffix(path, filepath.Ext(path))
	if extension(path) == ".npy" || extension(uncompressed) == ".npy" {
		f.inputs = append(f.inputs, dataset.IDsPath(path))
	}
}

func (f *files) addOutput(out output) {
	f.outputs = append(f.outputs, out)
	if out.format == arrayFormat {
		f.outputs = append(f.outputs, output{path: dataset.IDsPath(out.path), format: idsFormat})
	}
}

// protect checks the outputs, and returns who may read them. Under MPI the leader makes all files.
func (c *console) protect(f files) (readers atomicfile.Readers, err error) {
	if len(f.outputs) == 0 {
		return readers, nil
	}
	err = c.world.Lead(func() error {
		inputs := findInputs(f.inputs)
		for _, in := range inputs {
			readers.Add(in.status)
		}
		if err := c.checkOutputs(f.outputs, inputs); err != nil {
			return err
		}
		return c.keepCorrections(f.outputs)
	})
	return readers, err
}

// findInputs lists the files and folders behind these paths. What is missing is for the readers to report.
func findInputs(paths []string) []input {
	var inputs []input
	for _, path := range paths {
		status, err := os.Stat(path)
		if path == standardStream {
			status, err = os.Stdin.Stat()
		}
		if err != nil || !status.IsDir() && !status.Mode().IsRegular() {
			continue
		}
		inputs = append(inputs, input{path: path, status: status})
		if status.IsDir() {
			walk(path, []fs.FileInfo{status}, func(inner fs.FileInfo) {
				inputs = append(inputs, input{path, inner, true})
			})
		}
	}
	return inputs
}

// walk visits all that is in a folder and not hidden. It follows links, except to a folder that it is already in.
func walk(folder string, within []fs.FileInfo, visit func(fs.FileInfo)) {
	entries, _ := os.ReadDir(folder) // what cannot be listed cannot be read as input
	for _, entry := range entries {
		path := folder + string(filepath.Separator) + entry.Name()
		status, err := os.Stat(path)
		if err != nil || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		visit(status)
		isThis := func(outer fs.FileInfo) bool { return os.SameFile(outer, status) }
		if status.IsDir() && !slices.ContainsFunc(within, isThis) {
			walk(path, append(within, status), visit)
		}
	}
}
