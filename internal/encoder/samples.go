package encoder

import (
	"strings"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// A Sampler writes samples as a network takes them.
type Sampler interface {
	Size() int
	Plain(dst []float32, sample int)
	View(dst []float32, sample int, key random.Key)
}

// Shape is that of a sample. A table's row is one pixel with a channel for each coordinate.
type Shape struct {
	Height, Width, Channels int
}

// Images returns a sampler of images.
func (e *Encoder) Images(shape Shape, pixels []byte) *augment.Images {
	return &augment.Images{
		Spec:     e.Augment,
		Height:   shape.Height,
		Width:    shape.Width,
		Channels: shape.Channels,
		Pixels:   pixels,
	}
}

// Rows returns a sampler of rows that have the encoder's columns. A view swaps cells among these rows.
func (e *Encoder) Rows(cells []float32) *augment.Rows {
	rows := &augment.Rows{Spec: e.Augment, Points: e.Table.Encode(cells)}
	for _, column := range e.Table.Columns {
		rows.Categories = append(rows.Categories, len(column.Categories))
	}
	rows.Donors = rows.Points
	return rows
}

// StandardizeChannels has the network centre and scale pixels, by up to 256 of so many images.
func (e *Encoder) StandardizeChannels(images Sampler, count int) {
	const mostImages, leastDeviation = 256, 0.05
	summaries := make([]columns.Summary, e.Network.Spec.Channels)
	image := make([]float32, images.Size())
	for i := 0; i < count; i += parallel.Chunks(count, mostImages) {
		images.Plain(image, i)
		for j, value := range image {
			summaries[j%len(summaries)].Add(float64(value))
		}
	}
	for c, s := range summaries {
		e.Network.Center[c] = float32(s.Mean)
		e.Network.Scale[c] = float32(1 / max(s.Deviation(), leastDeviation))
	}
}

// ImagesFingerprint tells sets of images apart. Models and checkpoints hold it, so it must not change.
func ImagesFingerprint(ids []string, pixels []byte) uint64 {
	return uint64(spectral.Checksum(joined(ids)))<<32 | uint64(spectral.Checksum(pixels))
}

// TableFingerprint is ImagesFingerprint for a table.
func TableFingerprint(table columns.Table) uint64 {
	names := spectral.Checksum(joined(table.IDs), []byte(modelfile.JSONText(table.Columns)))
	return uint64(names)<<32 | uint64(spectral.Checksum(table.Cells))
}

func joined(ids []string) []byte { return []byte(strings.Join(ids, "\n")) }
