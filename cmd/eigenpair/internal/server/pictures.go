package server

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"os"
	"path/filepath"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// pictureSide is the longer side, in pixels, at which an image file is shown.
const pictureSide = 256

// Pictures returns the image of one of a model's ids, or nil if there is none.
type Pictures func(ctx context.Context, id string) (*eigenpair.Images, error)

// ReadPictures finds the images of a model's things in the folder or the array that it was made from.
// A folder's files are read as they are asked for.
func ReadPictures(ctx context.Context, path string, model *eigenpair.Model, options dataset.Options) (Pictures, error) {
	ids, _, err := model.IDs("")
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	pictures := picturesIn(path, options)
	if status, err := os.Stat(path); err != nil || !status.IsDir() {
		samples, err := dataset.ReadSamples(ctx, path, dataset.SampleOptions{Options: options})
		if err != nil {
			return nil, err
		}
		images, ok := samples.(*eigenpair.Images)
		if !ok || len(images.IDs) != len(ids) {
			return nil, fault.Errorf("%s does not hold the model's %d images; give the data that it was made from",
				path, len(ids))
		}
		pictures = PicturesOf(images)
	}
	if first, err := pictures(ctx, ids[0]); err != nil || first == nil {
		return nil, fault.Errorf("%s has no image %q; give the data that the model was made from", path, ids[0])
	}
	return pictures, nil
}

// PicturesOf shows images that are in memory.
func PicturesOf(all *eigenpair.Images) Pictures {
	size := all.Height * all.Width * all.Channels
	pixels := make(map[string][]byte, len(all.IDs))
	for i, id := range all.IDs {
		pixels[id] = all.Pixels[i*size:][:size]
	}
	return func(_ context.Context, id string) (*eigenpair.Images, error) {
		if pixels[id] == nil {
			return nil, nil
		}
		return &eigenpair.Images{IDs: []string{id}, Shape: all.Shape, Pixels: pixels[id]}, nil
	}
}

// picturesIn shows the files of a folder, whose ids are their paths within it.
func picturesIn(folder string, options dataset.Options) Pictures {
	reading := dataset.SampleOptions{Options: dataset.Options{White: options.White}, Size: pictureSide}
	return func(ctx context.Context, id string) (*eigenpair.Images, error) {
		if !filepath.IsLocal(id) {
			return nil, nil
		}
		file, err := os.Open(filepath.Join(folder, id))
		if err != nil {
			return nil, nil //nolint:nilerr // the page shows the id alone
		}
		defer file.Close() //nolint:errcheck // it was only read
		return dataset.ReadImage(ctx, file, id, reading)
	}
}

// picture sends a thing's image. It is drawn anew, so no byte of a user's file reaches the browser.
func (*Server) picture(r *request) (_ any, err error) {
	id := r.query.Get("id")
	var one *eigenpair.Images
	if _, known := r.shown.find(id); known && r.Pictures != nil {
		if one, err = r.Pictures(r.ctx, id); err != nil {
			return nil, err
		}
	}
	if one == nil {
		return nil, refuse(http.StatusNotFound, "there is no image of %q", id)
	}
	picture := image.NewRGBA(image.Rect(0, 0, one.Width, one.Height))
	green, blue := one.Channels/2, one.Channels-1
	for i := range one.Width * one.Height {
		pixel := one.Pixels[i*one.Channels:]
		picture.SetRGBA(i%one.Width, i/one.Width, color.RGBA{R: pixel[0], G: pixel[green], B: pixel[blue], A: 255})
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, picture)
	return &content{"image/png", encoded.Bytes()}, err
}
