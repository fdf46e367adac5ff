package joint

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

const key, prefix = "features", "features."

// metadata is what a model file says of the features, beside the tensors.
type metadata struct {
	Balance
	Words   int `json:"words"`   // 0 for a table
	Columns int `json:"columns"` // of the words' vectors
	Holders int `json:"holders"` // 0 for groups
}

// Save writes the joint and its data.
func (j *Joint) Save(w *modelfile.Writer, d *Data) {
	stored := metadata{Balance: j.Balance, Holders: len(j.holders)}
	if j.Encoding != nil {
		w.Encoding(j.Encoding)
	} else {
		stored.Words, stored.Columns = j.Width(), j.Words.Vectors.Cols
		w.Nodes(prefix, j.Words)
	}
	w.JSON(key, stored)
	if j.Neighbors > 0 {
		w.Add(tensorfile.Of(prefix+"holders", j.holders))
		w.Matrix(prefix+"points", j.points)
	} else {
		w.Matrix(prefix+"gains", j.gains)
	}
	w.Add(tensorfile.Of(prefix+"nearest", d.Nearest))
	if j.Encoding != nil {
		w.Cells(j.Encoding, d.Cells)
		return
	}
	w.Add(tensorfile.Of(prefix+"item", d.Counts.Row), tensorfile.Of(prefix+"feature", d.Counts.Col))
	if d.Counts.Weights != nil {
		w.Add(tensorfile.Of(prefix+"value", d.Counts.Weights))
	}
}

// Load reads the joint of a model that has so many items and k columns.
func Load(r *modelfile.Reader, items, k int) *Joint {
	var stored metadata
	r.JSON(key, &stored)
	j := &Joint{Balance: stored.Balance}
	asGroups := j.Neighbors == 0 && stored.Words > 0 && stored.Columns == k
	asNearest := j.Neighbors > 0 && j.Neighbors < stored.Holders && (stored.Words == 0 || stored.Columns > 0)
	if !r.Require((asGroups || asNearest) && stored.Words >= 0 && j.PairFactor > 0 && j.Total > 0, key) {
		return j
	}
	width := stored.Columns
	if stored.Words == 0 {
		j.Encoding = r.Encoding()
		width = j.Encoding.Width()
	} else {
		j.setWords(r.Nodes(prefix, ranks.Even(nil, stored.Words), width))
	}
	if asGroups {
		j.gains = r.Matrix(prefix+"gains", 2, k)
		return j
	}
	j.holders = modelfile.Tensor[int32](r, prefix+"holders", stored.Holders)
	r.Require(allBelow(j.holders, items), prefix+"holders")
	j.points = r.Matrix(prefix+"points", stored.Holders, width)
	j.prepareSearch()
	return j
}

func (j *Joint) setWords(words *spectral.Nodes) {
	j.Words = words
	j.scaling.Scale = dense.Convert[float32](dense.Wrap(1, len(words.Weights), words.Weights)).Data
}

func allBelow(indices []int32, limit int) bool {
	return !slices.ContainsFunc(indices, func(index int32) bool { return uint(index) >= uint(limit) })
}

// LoadData reads the features of the items that have these ids.
func (j *Joint) LoadData(r *modelfile.Reader, ids []string) *Data {
	d := &Data{Nearest: modelfile.Tensor[int32](r, prefix+"nearest", len(j.holders)*j.Neighbors)}
	r.Require(allBelow(d.Nearest, len(j.holders)), prefix+"nearest")
	if j.Encoding != nil {
		d.Cells = r.Cells(j.Encoding, ids)
		return d
	}
	d.Counts = graph.Entries{Row: modelfile.Tensor[int32](r, prefix+"item", modelfile.AnyLength)}
	d.Counts.Col = modelfile.Tensor[int32](r, prefix+"feature", len(d.Counts.Row))
	if r.Has(prefix + "value") {
		d.Counts.Weights = modelfile.Tensor[float32](r, prefix+"value", len(d.Counts.Row))
	}
	isValid := spectral.ValidateEntries(d.Counts, len(ids), j.Width()) == nil
	r.Require(isValid && spectral.ValidateIDs(j.Words.IDs, d.Counts.Col) == nil, prefix+"feature")
	return d
}
