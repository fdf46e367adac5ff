package eigenpair

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// formatVersion is that of the layout in docs/model-file.md. Raise it whenever an
// older release would misread a file, and keep reading the older ones.
const formatVersion = 1

// Save writes the model to one safetensors file, whole or not at all.
func (m *Model) Save(path string) error {
	source, err := m.source()
	if err != nil {
		return err
	}
	metadata := map[string]string{"format": "eigenpair", "format_version": strconv.Itoa(formatVersion), "info": jsonText(m.info)}
	tensors := m.items.tensors(m.world, "")
	if e := m.encoder; e != nil { // whose layer is not saved
		tensors = e.store(metadata, newCollection(SideItems, m.items.ids, e.features, m.items.weights).tensors(m.world, ""))
	}
	if m.info.Pairs > 0 {
		tensors = append(tensors, tensorfile.Of("graph.first", source.entries.Row), tensorfile.Of("graph.second", source.entries.Col))
	}
	if source.entries.Weights != nil {
		tensors = append(tensors, tensorfile.Of("graph.weights", source.entries.Weights))
	}
	if m.groups != nil {
		tensors = append(tensors, m.groups.tensors(m.world, "groups.")...)
	}
	if e := m.cellEncoding(); e != nil {
		metadata["table"] = jsonText(e)
		tensors = append(tensors, tensorfile.Of("table.cells", source.cells, len(m.rows().ids), len(e.Columns)))
	}
	if m.table != nil {
		tensors = append(tensors, tensorfile.Of("table.vertex", m.table.vertex))
	}
	if m.alignment.Rows > 0 {
		lo, hi := ranks.Even(m.world, m.alignment.Rows).Own(m.world)
		tensors = append(tensors, matrixTensor("alignment", m.alignment.RowRange(lo, hi)))
	}
	if m.probe != nil {
		tensors = m.probe.store(metadata, tensors)
	}
	return tensorfile.Save(m.world, path, metadata, tensors)
}

// jsonText is for values that hold only text and finite numbers.
func jsonText(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// matrixTensor takes a contiguous matrix.
func matrixTensor(name string, m dense.Matrix) tensorfile.Tensor {
	return tensorfile.Of(name, m.Data[:m.Rows*m.Cols], m.Rows, m.Cols)
}

func (c *collection) tensors(w *ranks.World, prefix string) []tensorfile.Tensor {
	var text []byte
	offsets := make([]int64, 1, len(c.ids)+1)
	for _, id := range c.ids {
		text = append(text, id...)
		offsets = append(offsets, int64(len(text)))
	}
	if before := ranks.Held(w, len(text))[w.Rank()]; !w.Leads() {
		offsets = offsets[1:] // the rank before has written this one
		for i := range offsets {
			offsets[i] += int64(before)
		}
	}
	return []tensorfile.Tensor{
		matrixTensor(prefix+"vectors", c.vectors), tensorfile.Of(prefix+"weights", c.weights),
		tensorfile.Of(prefix+"ids.bytes", text), tensorfile.Of(prefix+"ids.offsets", offsets),
	}
}

// Load reads a model and verifies its checksums. The graph is read when a call first
// needs it; until then, or until the model is collected, the file stays open.
func Load(path string) (*Model, error) {
	r, closeFile := openModel(nil, path)
	m := r.model()
	if r.err != nil {
		return nil, errors.Join(r.error(), closeFile())
	}
	m.setSource(func() (*source, error) {
		from := r.source(m)
		return from, errors.Join(r.error(), closeFile())
	})
	return m, nil
}

func openModel(w *ranks.World, path string) (r *modelReader, closeFile func() error) {
	r = &modelReader{world: w, path: path}
	if r.File, closeFile, r.err = tensorfile.OpenPath(w, path); r.err == nil {
		return r, closeFile
	}
	if failure, ok := errors.AsType[*fs.PathError](r.err); ok && failure.Op == "open" {
		r.err = &InputError{File: path, Reason: failure.Err.Error()}
	}
	return r, func() error { return nil }
}

// A modelReader takes parts from a file until the first fault, which it keeps. The
// checksums rule out accidents, but a file may have been made by another program.
type modelReader struct {
	*tensorfile.File
	world *ranks.World
	path  string
	err   error
}

func (r *modelReader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = &tensorfile.FormatError{Message: fmt.Sprintf(format, args...)}
	}
}

// require records a fault in the named part unless ok, and reports whether all is well so far.
func (r *modelReader) require(ok bool, part string) bool {
	if !ok {
		r.fail("not a valid model: %s is malformed", part)
	}
	return r.err == nil
}

func (r *modelReader) error() error {
	if format, ok := errors.AsType[*tensorfile.FormatError](r.err); ok {
		return &InputError{File: r.path, Reason: format.Message}
	}
	return r.err
}

// decode reads one key of the metadata as JSON.
func (r *modelReader) decode(key string, into any) bool {
	return r.require(json.Unmarshal([]byte(r.Metadata[key]), into) == nil, key)
}

// readTensor reads a tensor of the given shape, in which −1 stands for any length.
func readTensor[T tensorfile.Element](r *modelReader, name string, shape ...int) (data []T) {
	if r.err != nil {
		return nil
	}
	var found []int
	data, found, r.err = tensorfile.Read[T](r.File, name)
	r.require(slices.EqualFunc(found, shape, func(got, want int) bool { return got == want || want == -1 }), name)
	return data
}

// readRows reads rows lo up to hi of a tensor of the given shape.
func readRows[T tensorfile.Element](r *modelReader, name string, lo, hi int, shape ...int) (data []T) {
	if r.err != nil {
		return nil
	}
	var found []int
	if found, r.err = tensorfile.Shape[T](r.File, name); !r.require(slices.Equal(found, shape), name) {
		return nil
	}
	width := 1
	for _, extent := range shape[1:] {
		width *= extent
	}
	data = make([]T, (hi-lo)*width)
	r.err = tensorfile.ReadPart(r.File, name, data, lo*width)
	return data
}

// matrix reads finite numbers in a positive number of rows; cols may be −1.
func (r *modelReader) matrix(name string, rows, cols int) dense.Matrix {
	data := readTensor[float32](r, name, rows, cols)
	if !r.require(!slices.ContainsFunc(data, notFinite), name) {
		return dense.Matrix{}
	}
	return dense.Wrap(rows, len(data)/rows, data)
}

func (r *modelReader) model() *Model {
	m := &Model{}
	if !r.readInfo(&m.info) {
		return nil
	}
	if m.info.Training != nil {
		r.readEncoder(m)
	} else {
		r.readEmbedding(m)
	}
	if r.err == nil {
		m.loadProbe(r)
	}
	return m
}

func (r *modelReader) fitsEmbedding(info Info) bool {
	grouped := slices.Contains([]Kind{KindGroups, KindBaskets, KindText}, info.Kind)
	if info.Noise != nil {
		grouped = info.Noise.fits(info)
	}
	single := info.Kind == KindPairs || info.Kind == KindTable && info.Neighbors > 0 && info.Neighbors <= maxNeighbors
	return r.require((grouped && info.Groups > 0 || single && info.Groups == 0 && info.Noise == nil) && info.K <= info.Items && info.Pairs > 0 && info.TotalWeight > 0, "info")
}

func (r *modelReader) readEmbedding(m *Model) {
	info := m.info
	if !r.fitsEmbedding(info) {
		return
	}
	m.items = r.collection(SideItems, "", ranks.Even(nil, info.Items), info.K)
	if info.Groups > 0 {
		m.groups = r.collection(SideGroups, "groups.", ranks.Even(nil, info.Groups), info.K)
	}
	if info.Kind == KindTable || info.Noise != nil {
		r.readTable(m)
	}
	if r.Has("alignment") {
		m.alignment = r.matrix("alignment", info.K, -1)
		r.require(m.alignment.Cols >= info.K, "alignment")
	}
}

func (r *modelReader) readInfo(info *Info) bool {
	if r.err != nil {
		return false
	}
	switch version, err := strconv.Atoi(r.Metadata["format_version"]); {
	case r.Metadata["format"] != "eigenpair" || err != nil || version < 1:
		r.fail("not an eigenpair model")
	case version > formatVersion:
		r.fail("written in format %d by a newer eigenpair; this one reads up to format %d", version, formatVersion)
	}
	r.decode("info", info)
	return r.require(info.K >= 1 && info.K == len(info.Eigenvalues) && info.Teleport >= 0 && info.Teleport < 1 && info.Tolerance > 0 &&
		(info.Noise == nil || info.Training == nil), "info")
}

// collection reads the members that this process owns.
func (r *modelReader) collection(side Side, prefix string, owners ranks.Split, k int) *collection {
	n := owners.Total()
	lo, hi := owners.Own(r.world)
	vectors, weights := readRows[float32](r, prefix+"vectors", lo, hi, n, k), readRows[float64](r, prefix+"weights", lo, hi, n)
	offsets, end := readRows[int64](r, prefix+"ids.offsets", lo, hi+1, n+1), readRows[int64](r, prefix+"ids.offsets", n, n+1, n+1)
	if !r.require(hi > lo && !slices.ContainsFunc(vectors, notFinite), prefix+"vectors") ||
		!r.require(slices.IsSorted(offsets) && (offsets[0] == 0 || offsets[0] > 0 && lo > 0) && offsets[hi-lo] <= end[0], prefix+"ids.offsets") {
		return nil
	}
	text := string(readRows[uint8](r, prefix+"ids.bytes", int(offsets[0]), int(offsets[hi-lo]), int(end[0])))
	if r.err != nil {
		return nil
	}
	r.require(slices.Min(weights) > 0 && !math.IsInf(slices.Max(weights), 0), prefix+"weights")
	ids := make([]string, hi-lo)
	for i := range ids {
		ids[i] = text[offsets[i]-offsets[0] : offsets[i+1]-offsets[0]]
	}
	return newCollection(side, ids, dense.Wrap(hi-lo, k, vectors), weights)
}

func (r *modelReader) encoding() (e encoding) {
	r.decode("table", &e)
	width := len(e.Columns)
	r.require(width > 0 && len(e.Mean) == width && len(e.Center) == width && len(e.Scale) == width, "table")
	return e
}

func (r *modelReader) readTable(m *Model) {
	e := r.encoding()
	vertex, distinct := readTensor[int32](r, "table.vertex", cmp.Or(m.info.Groups, m.info.Items)), int32(0)
	for _, x := range vertex {
		r.require(x >= 0 && x <= distinct, "table.vertex")
		distinct = max(distinct, x+1)
	}
	m.setTable(e, vertex)
}

func (r *modelReader) source(m *Model) *source {
	from := &source{}
	if m.info.Pairs > 0 {
		from.entries = r.entries(m)
	}
	if e := m.cellEncoding(); e != nil {
		from.cells = readTensor[float32](r, "table.cells", len(m.rows().ids), len(e.Columns))
		r.require((&Table{m.rows().ids, e.Columns, from.cells}).validate() == nil, "table.cells")
	}
	return from
}

func (r *modelReader) entries(m *Model) (entries graph.Entries) {
	lo, hi := ranks.Even(r.world, m.info.Pairs).Own(r.world)
	entries.Row, entries.Col = readRows[int32](r, "graph.first", lo, hi, m.info.Pairs), readRows[int32](r, "graph.second", lo, hi, m.info.Pairs)
	if r.Has("graph.weights") {
		entries.Weights = readRows[float32](r, "graph.weights", lo, hi, m.info.Pairs)
	}
	rows, cols := m.entriesShape()
	r.require(lo == hi || validateEntries(entries, rows, cols) == nil, "the graph")
	return entries
}
