package dataset

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/images"
	"github.com/eigenpair/eigenpair/internal/augment"
)

// SampleOptions are the settings of [ReadSamples].
type SampleOptions struct {
	Options
	// Size is the longer side of the images, in pixels. By default they keep theirs, up to 64.
	Size int
	// Shape is that of a model's images, to read new ones for it.
	Shape *eigenpair.Shape
}

// ReadSamples reads what an encoder takes. An image file, a folder of them, or an array of
// N×H×W, N×H×W×C or N×C×H×W, gives [*eigenpair.Images]; anything else, or any file
// when Like is set, gives what [ReadTable] does.
//
// Images are turned upright and brought to one shape, which is a square if their
// proportions differ: each is cut to its middle and scaled. Transparency shows white.
// An image's id is its path within the folder. Files that cannot be decoded are left
// out, and named in a note.
func ReadSamples(ctx context.Context, path string, opts SampleOptions) (eigenpair.Input, error) {
	shaping, err := opts.shaping()
	if err != nil {
		return nil, err
	}
	opts.White = 0 // it is in shaping, and other readers refuse it
	return readSource(ctx, path, opts.Options, grid.ForTable, func(s *grid.Source) (eigenpair.Input, error) {
		if images.IsFolder(s) || images.IsFile(s) {
			if err := refuseOptions(s, "images", rowOptions...); err != nil {
				return nil, err
			}
			return images.ReadFiles(s, shaping)
		}
		g, err := openFormat(s)
		switch {
		case err != nil:
			return nil, err
		case images.IsArray(g) && opts.Like == nil:
			if err := refuseOptions(s, "images", rowOptions...); err != nil {
				return nil, err
			}
			return images.ReadArray(g, shaping)
		case opts.Shape != nil || opts.Size > 0 || shaping.White != 0:
			return nil, fmt.Errorf("expected images, as a folder or an array of 3 or 4 dimensions, "+
				"but this is a table (%s)", g.Format)
		}
		followModel(g)
		return readTable(g)
	})
}

// ReadImage reads one image from r, such as an upload, as [ReadSamples] reads a file, and gives it the id.
// It takes all that r holds, so limit r if it is not trusted.
func ReadImage(ctx context.Context, r io.Reader, id string, opts SampleOptions) (*eigenpair.Images, error) {
	shaping, err := opts.shaping()
	if err != nil {
		return nil, err
	}
	s := opts.source(ctx, id, grid.ForTable)
	content, err := io.ReadAll(r)
	if err != nil {
		return nil, s.Blame(err)
	}
	image, err := images.Decode(s, content, shaping)
	if err != nil {
		return nil, s.Blame(err)
	}
	return image, nil
}

func (o SampleOptions) shaping() (images.Options, error) {
	if o.Size < 0 || o.Size > augment.MaxSide {
		reason := fmt.Sprintf("`Size` is %d; it must be from 1 to %d", o.Size, augment.MaxSide)
		return images.Options{}, &eigenpair.InputError{Reason: reason}
	}
	if !(o.White >= 0) || math.IsInf(o.White, 1) {
		return images.Options{}, &eigenpair.InputError{Reason: fmt.Sprintf("`White` is %g; it must be above 0",
			o.White)}
	}
	return images.Options{Size: o.Size, Shape: o.Shape, White: o.White}, nil
}
