package images

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// The extensions of image files that we decode, and of those that we do not. A file's
// format is told from its content, since people rename them.
var (
	imageExtensions   = strings.Fields(".jpg .jpeg .jpe .jfif .png .gif .bmp .tif .tiff .webp")
	foreignExtensions = strings.Fields(".heic .heif .avif .jxl .jp2 .svg .psd .dng .cr2 .cr3 " +
		".nef .arw .raf .orf .rw2 .ppm .pgm .pbm .exr .dcm")
)

// An imageFolder is the images to read, in order of their names.
type imageFolder struct {
	*grid.Source
	files []*imageFile

	broken, foreign, others grid.Tally
}

// In returns the images of a folder that are in a format that can be decoded.
func In(s *grid.Source) []grid.File { return s.Folder.With(imageExtensions...) }

// IsFolder reports whether the source is a folder that holds images, in any format.
func IsFolder(s *grid.Source) bool {
	return len(In(s)) > 0 || len(s.Folder.With(foreignExtensions...)) > 0
}

// IsFile reports whether the source is a plain file with an image's name.
func IsFile(s *grid.Source) bool {
	return s.File != nil && slices.Contains(imageExtensions, s.Extension())
}

// ReadFiles reads an image file, or a folder of them.
func ReadFiles(s *grid.Source, opts Options) (*eigenpair.Images, error) {
	f := &imageFolder{Source: s}
	if s.Folder == nil {
		f.files = []*imageFile{newImageFile(grid.NewFile(s.Name, filepath.Base(s.Name)))}
		return f.readImages(opts)
	}
	f.others = s.Folder.Others
	for _, file := range s.Folder.Files {
		switch {
		case slices.Contains(imageExtensions, file.Extension()):
			f.files = append(f.files, newImageFile(file))
		case slices.Contains(foreignExtensions, file.Extension()):
			f.foreign.Add(grid.Quote(file.ID))
		default:
			f.others.Add(grid.Quote(file.ID))
		}
	}
	if len(f.files) == 0 {
		return nil, fmt.Errorf("its %s: %v", f.foreignHint(), &f.foreign)
	}
	return f.readImages(opts)
}

// Decode reads the content of one image file, whose id is the source's name.
func Decode(s *grid.Source, content []byte, opts Options) (*eigenpair.Images, error) {
	open := func() (openImage, error) { return imageInMemory{bytes.NewReader(content)}, nil }
	f := &imageFolder{Source: s, files: []*imageFile{{id: s.Name, open: open}}}
	return f.readImages(opts)
}

func (f *imageFolder) foreignHint() string {
	return grid.Plural(f.foreign.Count, "image") +
		" in a format that cannot be decoded must first be converted to JPEG or PNG"
}

// readImages reads every header, to choose the shape, before it decodes anything.
func (f *imageFolder) readImages(opts Options) (*eigenpair.Images, error) {
	if err := f.readHeaders(); err != nil {
		return nil, err
	}
	white, err := f.findWhite(opts)
	if err != nil {
		return nil, err
	}
	typical, alike := f.typicalShape()
	images, err := opts.newImages(len(f.files), typical)
	if err != nil {
		return nil, f.Blame(err)
	}
	size := imageBytes(images.Shape)
	images.Pixels = make([]byte, len(f.files)*size)
	kept, err := f.keep("reading images", func(i int, file *imageFile) error {
		return file.read(images.Pixels[i*size:][:size], images.Shape, white)
	})
	if err != nil {
		return nil, err
	}
	for i, from := range kept {
		images.IDs = append(images.IDs, f.files[i].id)
		copy(images.Pixels[i*size:][:size], images.Pixels[from*size:])
	}
	images.Pixels = images.Pixels[:len(kept)*size]
	f.report(images.Shape, alike, white)
	return images, nil
}

func (f *imageFolder) readHeaders() error {
	if _, err := f.keep("listing images", func(_ int, file *imageFile) error { return file.readHeader() }); err != nil {
		return err
	}
	for _, file := range f.files {
		if int64(file.size.X)*int64(file.size.Y) > maxImagePixels {
			return f.FaultAt(0, "%w", fault.Limitf("%s claims %d × %d pixels, more than the limit of %d million",
				grid.Quote(file.id), file.size.X, file.size.Y, maxImagePixels/1_000_000))
		}
	}
	return nil
}

// findWhite returns the value of white in the 16-bit files, or 0 if there are none.
func (f *imageFolder) findWhite(opts Options) (float64, error) {
	anyDeep := slices.ContainsFunc(f.files, func(file *imageFile) bool { return file.deep })
	switch {
	case !anyDeep && opts.White != 0:
		return 0, errors.New("`White` is for arrays and 16-bit images, and these have 8 bits")
	case !anyDeep || opts.White != 0:
		return opts.White, nil
	}
	greatest := make([]uint16, len(f.files))
	_, err := f.keep("measuring images", func(i int, file *imageFile) (err error) {
		if file.deep {
			greatest[i], err = file.greatestSample()
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return opts.whiteOf16Bits(float64(slices.Max(greatest)))
}

func (f *imageFolder) report(shape eigenpair.Shape, alike bool, white float64) {
	line := fmt.Sprintf("%s, read as %s", grid.Plural(len(f.files), "image"), shape)
	if white != 0 {
		line += fmt.Sprintf(", at 16 bits with `White: %g`", white)
	}
	if !alike {
		line += "; their proportions differ, so each is cut to its middle"
	}
	f.Notef("%s", line)
	var several grid.Tally
	for _, file := range f.files {
		if file.several {
			several.Add(grid.Quote(file.id))
		}
	}
	several.Report(f.Source, "read only the first page or frame of "+grid.Plural(several.Count, "file")+" with several")
	f.broken.Report(f.Source, "left out "+grid.Plural(f.broken.Count, "image")+" that cannot be decoded")
	f.foreign.Report(f.Source, f.foreignHint())
	f.others.Report(f.Source, "passed over "+grid.Plural(f.others.Count, "other file"))
}

// keep visits the files on all cores, drops those that fail, and returns the earlier
// positions of the others, of which there must be one.
func (f *imageFolder) keep(task string, visit func(i int, file *imageFile) error) (kept []int, err error) {
	var reporting sync.Mutex
	var done int64
	faults := make([]error, len(f.files))
	parallel.Each(len(f.files), func(_, i int) {
		if f.Ctx.Err() != nil {
			return
		}
		faults[i] = visit(i, f.files[i])
		reporting.Lock()
		defer reporting.Unlock()
		done++
		if f.Progress != nil {
			f.Progress(task, done, int64(len(f.files)))
		}
	})
	for i, fault := range faults {
		if failure, ok := errors.AsType[*fs.PathError](fault); ok {
			fault = failure.Err
		}
		if fault != nil {
			f.broken.Add(fmt.Sprintf("%s (%v)", grid.Quote(f.files[i].id), fault))
			continue
		}
		f.files[len(kept)] = f.files[i]
		kept = append(kept, i)
	}
	f.files = f.files[:len(kept)]
	if kept == nil {
		return nil, f.FaultAt(0, "no image can be decoded: %v", &f.broken)
	}
	return kept, f.Ctx.Err()
}

// typicalShape returns the shape of the median image, or its middle square unless all
// have the same proportions to within a fiftieth. It is grey only if all are.
func (f *imageFolder) typicalShape() (shape eigenpair.Shape, alike bool) {
	shorter := func(file *imageFile) int { return min(file.size.X, file.size.Y) }
	bySize := func(a, b *imageFile) int { return shorter(a) - shorter(b) }
	median := slices.SortedStableFunc(slices.Values(f.files), bySize)[len(f.files)/2]
	shape = eigenpair.Shape{Height: median.size.Y, Width: median.size.X, Channels: 1}
	alike = true
	for _, file := range f.files {
		stretch := float64(file.size.X*median.size.Y) / float64(file.size.Y*median.size.X)
		alike = alike && max(stretch, 1/stretch) < 1.02
		if !file.grey {
			shape.Channels = 3
		}
	}
	if !alike {
		shape.Height, shape.Width = shorter(median), shorter(median)
	}
	return shape, alike
}
