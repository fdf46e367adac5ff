package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// The extensions of image files that we decode, and of those that we do not. A file's
// format is told from its content, since people rename them.
var (
	imageExtensions   = strings.Fields(".jpg .jpeg .jpe .jfif .png .gif .bmp .tif .tiff .webp")
	foreignExtensions = strings.Fields(".heic .heif .avif .jxl .jp2 .svg .psd .dng .cr2 .cr3 .nef .arw .raf .orf .rw2 .ppm .pgm .pbm .exr .dcm")
)

// An imageFolder is the files in a folder and below it, in order of their names.
type imageFolder struct {
	*source
	files           []*imageFile
	foreign, others tally
	parquet         bool
}

// openImageFolder returns nil unless path is a folder, and one that is not a Parquet data set.
func openImageFolder(ctx context.Context, path string, opts Options) (*imageFolder, error) {
	root, err := os.Stat(path)
	if err != nil || !root.IsDir() || path == standardStream {
		return nil, nil //nolint:nilerr // the reader of files reports it
	}
	f := &imageFolder{source: &source{Options: opts, ctx: ctx, name: path}}
	switch err := f.list(".", []fs.FileInfo{root}); {
	case err != nil:
		return nil, f.blame(err)
	case len(f.files) > 0:
		return f, nil
	case f.parquet:
		return nil, nil
	case f.foreign.count > 0:
		return nil, f.faultAt(0, "its %s: %v", f.foreignHint(), &f.foreign)
	}
	return nil, f.faultAt(0, "the folder holds no images (%s) and no .parquet files", strings.Join(imageExtensions, " "))
}

// openImageFile returns a folder of one, or nil unless path names an image file.
func openImageFile(ctx context.Context, path string, opts Options) *imageFolder {
	if status, err := os.Stat(path); err != nil || !status.Mode().IsRegular() || !slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(path))) {
		return nil
	}
	return &imageFolder{source: &source{Options: opts, ctx: ctx, name: path}, files: []*imageFile{newImageFile(path, filepath.Base(path))}}
}

func newImageFile(path, name string) *imageFile {
	return &imageFile{path: path, id: ident.Clean(strings.ToValidUTF8(name, "\uFFFD"))}
}

func (f *imageFolder) foreignHint() string {
	return plural(f.foreign.count, "image") + " in a format that cannot be decoded must first be converted to JPEG or PNG"
}

// list follows links, but for those that lead back to one of the folders above.
func (f *imageFolder) list(folder string, above []fs.FileInfo) error {
	entries, err := os.ReadDir(filepath.Join(f.name, folder))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s cannot be read: %w", quote(folder), failure.Err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX" {
			continue
		}
		name := path.Join(folder, entry.Name())
		file := newImageFile(filepath.Join(f.name, name), name)
		if !entry.Type().IsRegular() {
			target, err := os.Stat(file.path)
			switch {
			case err != nil || target.Mode().IsRegular(): // decoding reports a broken link
			case !target.IsDir() || slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(other, target) }):
				f.others.add(quote(name))
				continue
			default:
				if err := f.list(name, append(above, target)); err != nil {
					return err
				}
				continue
			}
		}
		switch extension := strings.ToLower(path.Ext(name)); {
		case slices.Contains(imageExtensions, extension):
			f.files = append(f.files, file)
		case slices.Contains(foreignExtensions, extension):
			f.foreign.add(quote(name))
		default:
			f.parquet = f.parquet || extension == ".parquet"
			f.others.add(quote(name))
		}
	}
	return f.ctx.Err()
}

// readLabels gives each image the name of the sub-folder that it is in, or below.
func (f *imageFolder) readLabels() ([]eigenpair.Label, error) {
	var labels []eigenpair.Label
	var loose tally
	for _, file := range f.files {
		if class, _, inside := strings.Cut(file.id, "/"); inside {
			labels = append(labels, eigenpair.Label{ID: file.id, Class: class})
		} else {
			loose.add(quote(file.id))
		}
	}
	if labels == nil {
		return nil, f.faultAt(0, "the images are in no sub-folders, whose names would be their classes")
	}
	f.notef("%s, labelled by their sub-folders", plural(len(labels), "image"))
	loose.report(f.source, "images in no sub-folder are unlabelled")
	return labels, nil
}

// readImages reads every header, to choose the shape, before it decodes anything.
func (f *imageFolder) readImages(opts SampleOptions) (eigenpair.Input, error) {
	var broken tally
	if _, err := f.keep("listing images", &broken, func(_ int, file *imageFile) error { return file.readHeader() }); err != nil {
		return nil, err
	}
	for _, file := range f.files {
		if int64(file.size.X)*int64(file.size.Y) > maxImagePixels {
			return nil, f.faultAt(0, "%s claims %d × %d pixels, more than the limit of %d million", quote(file.id), file.size.X, file.size.Y, maxImagePixels/1_000_000)
		}
	}
	typical, alike := f.typicalShape()
	images, err := opts.newImages(len(f.files), typical)
	if err != nil {
		return nil, f.blame(err)
	}
	size := imageBytes(images.Shape)
	images.Pixels = make([]byte, len(f.files)*size)
	kept, err := f.keep("reading images", &broken, func(i int, file *imageFile) error { return file.decode(images.Pixels[i*size:][:size], images.Shape) })
	if err != nil {
		return nil, err
	}
	for i, from := range kept {
		images.IDs = append(images.IDs, f.files[i].id)
		copy(images.Pixels[i*size:][:size], images.Pixels[from*size:])
	}
	images.Pixels = images.Pixels[:len(kept)*size]

	cut := ""
	if !alike {
		cut = "; their proportions differ, so each is cut to its middle"
	}
	f.notef("%s, read as %s%s", plural(len(kept), "image"), images.Shape, cut)
	broken.report(f.source, "left out "+plural(broken.count, "image")+" that cannot be decoded")
	f.foreign.report(f.source, f.foreignHint())
	f.others.report(f.source, "passed over "+plural(f.others.count, "other file"))
	return images, nil
}

// keep visits the files on all cores, drops those that fail, and returns the earlier
// positions of the others, of which there must be one.
func (f *imageFolder) keep(task string, broken *tally, visit func(i int, file *imageFile) error) (kept []int, err error) {
	var reporting sync.Mutex
	faults, done := make([]error, len(f.files)), int64(0)
	parallel.Each(len(f.files), func(_, i int) {
		if f.ctx.Err() != nil {
			return
		}
		faults[i] = visit(i, f.files[i])
		reporting.Lock()
		defer reporting.Unlock()
		if done++; f.Progress != nil {
			f.Progress(task, done, int64(len(f.files)))
		}
	})
	for i, fault := range faults {
		if failure, ok := errors.AsType[*fs.PathError](fault); ok {
			fault = failure.Err
		}
		if fault != nil {
			broken.add(fmt.Sprintf("%s (%v)", quote(f.files[i].id), fault))
		} else {
			f.files[len(kept)], kept = f.files[i], append(kept, i)
		}
	}
	if f.files = f.files[:len(kept)]; kept == nil {
		return nil, f.faultAt(0, "no image can be decoded: %v", broken)
	}
	return kept, f.ctx.Err()
}

// typicalShape returns the shape of the median image, or its middle square unless all
// have the same proportions to within a fiftieth. It is grey only if all are.
func (f *imageFolder) typicalShape() (shape eigenpair.Shape, alike bool) {
	shorter := func(file *imageFile) int { return min(file.size.X, file.size.Y) }
	median := slices.SortedStableFunc(slices.Values(f.files), func(a, b *imageFile) int { return shorter(a) - shorter(b) })[len(f.files)/2]
	shape, alike = eigenpair.Shape{Height: median.size.Y, Width: median.size.X, Channels: 1}, true
	for _, file := range f.files {
		stretch := float64(file.size.X*median.size.Y) / float64(file.size.Y*median.size.X)
		if alike = alike && max(stretch, 1/stretch) < 1.02; !file.grey {
			shape.Channels = 3
		}
	}
	if !alike {
		shape.Height, shape.Width = shorter(median), shorter(median)
	}
	return shape, alike
}
