package server

import (
	"bytes"
	"cmp"
	"image"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/fault"
)

func (s *Server) apply(r *request) (any, error) {
	select {
	case s.uploads <- struct{}{}:
		defer func() { <-s.uploads }()
	case <-r.ctx.Done():
		return nil, r.ctx.Err()
	}
	body, err := r.body()
	if err != nil {
		return nil, err
	}
	read := r.newThings
	if r.about.Kind == eigenpair.KindImages {
		read = r.newImage
	}
	given, err := read(body)
	if err != nil {
		return nil, err
	}
	applied, err := r.model.Apply(r.ctx, given.input, eigenpair.ApplyOptions{On: given.on})
	if err != nil {
		return nil, err
	}
	applied.Unplaced = append(applied.Unplaced, given.empty...)
	applied.Unfamiliar = append(applied.Unfamiliar, given.empty...)
	return reply.NewPlaced(applied), nil
}

// newImage reads the body as one image file.
func (r *request) newImage(body []byte) (*arrivals, error) {
	id, err := r.one("id")
	if err != nil {
		return nil, err
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(body)) // package dataset registers the formats
	if err != nil {
		return nil, malformed("the model was made from images, so the body must be one image file: %v", err)
	}
	if int64(size.Width)*int64(size.Height) > maxPixels {
		return nil, fault.Limitf("the image has %d × %d pixels; the limit is %d million",
			size.Width, size.Height, maxPixels/1_000_000)
	}
	var options dataset.SampleOptions
	if r.about.Noise != nil {
		options.Shape = r.about.Noise.Shape
	} else {
		options.Shape = r.about.Training.Shape
	}
	images, err := dataset.ReadImage(r.ctx, bytes.NewReader(body), cmp.Or(id, "1"), options)
	return &arrivals{input: images}, err
}

// newThings reads the body as JSON.
func (r *request) newThings(body []byte) (*arrivals, error) {
	switch {
	case strings.HasPrefix(r.Header.Get("Content-Type"), "image/"):
		return nil, malformed("the model was not made from images: send JSON")
	case r.query.Has("id"):
		return nil, malformed("the parameter id is for an image; in JSON each thing has its own")
	}
	var given struct {
		Things []newThing `json:"things"`
	}
	if err := decode(body, &given); err != nil {
		return nil, err
	}
	switch count := len(given.Things); {
	case count == 0:
		return nil, malformed(`there is nothing to place: send {"things": [{…}, …]}`)
	case count > maxThings:
		return nil, fault.Limitf("there are %d things; the limit is %d", count, maxThings)
	}
	return r.gather(given.Things)
}
