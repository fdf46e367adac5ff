package probe

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	// The penalties on the weights of numbers and of counts are 1/C, for the usual C of 1 and 30. They
	// are not tuned, since a few labels choose worse. That on the intercept only keeps it finite.
	numberPenalty, countPenalty, interceptPenalty = 1.0, 1.0 / 30, 0.01
	// mostFeatureWeights bounds features × classes. Beyond it the rarest features are left out.
	mostFeatureWeights = 1 << 21
	// Rows are kept dense if one entry in denseFrom is not 0, and decorrelated up to mostRotated columns.
	denseFrom, mostRotated = 8, 128
	sparseBlockRows        = 16384
)

// Fits that only calibrate the rule may be rougher than those that answer. Both stop far nearer to the
// optimum than another sample of labels would move it.
var (
	answering   = effort{steps: 60, gain: 1e-3, patience: 2, memory: 6, excess: 0.001}
	calibrating = effort{steps: 30, gain: 1e-2, patience: 1, memory: 6, excess: 0.2}
)

// Linear is logistic regression on things' own features.
type Linear struct {
	features.Scaling
	RowOf   []int32      // of each feature in Weights, or −1 if it has none
	Weights dense.Matrix // (rows + 1) × classes; the last row is the intercept
	// Private lists the features that only one example has, equal ones aside.
	Private []int32
}

// logits overwrites dst. Scaled is scratch memory.
func (l *Linear) logits(dst []float32, raw features.Row, scaled *features.Row) {
	copy(dst, l.Weights.Row(l.Weights.Rows-1))
	l.Apply(scaled, raw)
	for i, feature := range scaled.Index {
		if row := l.RowOf[feature]; row >= 0 {
			addScaled(dst, scaled.Values[i], l.Weights.Row(int(row)))
		}
	}
}

// Shareable returns the regression on some of the features, which are numbered anew, or on all if kept is nil.
// It has no weights for private features: those of one example are all alike, and so would spell it out.
func (l *Linear) Shareable(kept []int32) *Linear {
	if kept == nil {
		for feature := range l.Width() {
			kept = append(kept, int32(feature))
		}
	}
	other := &Linear{Scaling: l.Select(kept), RowOf: slices.Repeat([]int32{-1}, len(kept))}
	var rows []int32
	for i, feature := range kept {
		if _, isPrivate := slices.BinarySearch(l.Private, feature); !isPrivate && l.RowOf[feature] >= 0 {
			other.RowOf[i] = int32(len(rows))
			rows = append(rows, l.RowOf[feature])
		}
	}
	other.Weights = l.Weights.SelectRows(append(rows, int32(l.Weights.Rows-1)))
	return other
}

// featureFits fits logistic regression on the features to sets of folds, each set once.
//
// L-BFGS needs few steps where the loss curves alike in all directions. So it works on the columns
// ((x − mean)·rotation, 1) ⊙ stretch. That change of variables reads no label, and leaves the optimum as it is.
type featureFits struct {
	Linear                             // but for its Weights
	regression                         // but for its blocks
	folds      [foldCount + 1][]block  // the examples of each fold, in its order
	mean       []float32               // nil for sparse rows
	rotation   dense.Matrix            // empty for none
	stretch    []float32               // of each column
	wide       *wide                   // nil unless that is the cheaper way to fit
	fits       [allFolds + 1][]float64 // nil until it is needed
}

func (t *Trainer) newFeatureFits() *featureFits {
	f := &featureFits{regression: regression{classes: t.Classes, multiLabel: t.MultiLabel}}
	f.Scaling = t.Features.Scaling
	examples := slices.Concat(t.folds[:]...)
	columns, entries := f.chooseFeatures(t)
	// rowOf returns an example's columns, the intercept's last.
	var raw, scaled, row features.Row
	rowOf := func(example int) features.Row {
		f.Apply(&scaled, t.Features.Raw(t.Examples[example].Item, &raw))
		row.Reset()
		for i, feature := range scaled.Index {
			if column := f.RowOf[feature]; column >= 0 {
				row.Add(int(column), scaled.Values[i])
			}
		}
		row.Add(columns, 1)
		return row
	}

	squares := make([]float64, columns+1)
	isSparse := len(examples)*columns > denseFrom*entries
	if isSparse {
		for fold, members := range t.folds {
			for part := range slices.Chunk(members, sparseBlockRows) {
				rows := &features.Rows{}
				for _, example := range part {
					rows.Append(rowOf(example))
					addSquares(squares, row)
				}
				f.folds[fold] = append(f.folds[fold], block{sparse: &sparseRows{rows: rows}, labels: t.labelsOf(part)})
			}
		}
	} else {
		rows := dense.New(len(examples), columns+1)
		for i, example := range examples {
			for at, column := range rowOf(example).Index {
				rows.Set(i, int(column), row.Values[at])
			}
		}
		f.decorrelate(rows.ColRange(0, columns))
		for i := range rows.Rows {
			for column, value := range rows.Row(i) {
				squares[column] += float64(value) * float64(value)
			}
		}
		for fold, members := range t.folds {
			f.folds[fold] = denseBlocks(rows.RowRange(0, len(members)), t.labelsOf(members))
			rows = rows.RowRange(len(members), rows.Rows)
		}
	}
	asWide := isSparse && isWide(len(examples), columns, entries, t.Classes)
	if asWide {
		clear(squares) // which makes every penalty 1
	}
	f.stretchColumns(squares)
	if isSparse {
		f.transpose(asWide)
	}
	return f
}

// transpose prepares sparse rows for the products of their fits.
func (f *featureFits) transpose(asWide bool) {
	all := &features.Rows{}
	for _, b := range slices.Concat(f.folds[:]...) {
		if !asWide {
			b.sparse.columns = b.sparse.rows.Transposed(len(f.stretch))
			continue
		}
		for i := range b.labels {
			all.Append(b.sparse.rows.Row(i))
		}
	}
	if asWide {
		f.wide = newWide(all, len(f.stretch))
	}
}

func addSquares(squares []float64, row features.Row) {
	for at, column := range row.Index {
		squares[column] += float64(row.Values[at]) * float64(row.Values[at])
	}
}

// chooseFeatures gives a column to each feature that an example has. It counts them, and their entries.
func (f *featureFits) chooseFeatures(t *Trainer) (columns, entries int) {
	holders := make([]int, f.Width()) // the distinct examples that have each feature
	var raw, scaled features.Row
	for _, set := range equalSets(len(t.Examples), t.Keys) {
		f.Apply(&scaled, t.Features.Raw(t.Examples[set[0]].Item, &raw))
		entries += len(set) * len(scaled.Index)
		for _, feature := range scaled.Index {
			holders[feature]++
		}
	}
	var used []int32
	for feature, count := range holders {
		if count > 0 {
			used = append(used, int32(feature))
		}
		if count == 1 {
			f.Private = append(f.Private, int32(feature))
		}
	}
	if most := mostFeatureWeights / t.Classes; len(used) > most {
		slices.SortStableFunc(used, func(a, b int32) int { return cmp.Compare(holders[b], holders[a]) })
		used = used[:most]
		slices.Sort(used)
	}
	f.RowOf = slices.Repeat([]int32{-1}, f.Width())
	for column, feature := range used {
		f.RowOf[feature] = int32(column)
	}
	return len(used), entries
}

// decorrelate centres dense rows in place and, if they are narrow, turns them to their principal axes.
func (f *featureFits) decorrelate(rows dense.Matrix) {
	sums := make([]float64, rows.Cols)
	for i := range rows.Rows {
		for j, value := range rows.Row(i) {
			sums[j] += float64(value)
		}
	}
	for _, sum := range sums {
		f.mean = append(f.mean, float32(sum/float64(rows.Rows)))
	}
	for i := range rows.Rows {
		addScaled(rows.Row(i), -1, f.mean)
	}
	if rows.Cols > 1 && rows.Cols <= mostRotated {
		_, axes := dense.SymmetricEigen(dense.SymmetricGram(rows, rows))
		f.rotation = dense.Convert[float32](axes)
		dense.Transform(rows, f.rotation)
	}
}

// stretchColumns scales each column by the loss's rough curvature along it, given the columns' sums of squares.
func (f *featureFits) stretchColumns(squares []float64) {
	const doubt = 0.1 // a typical sum of p·(1 − p) over a row's classes
	penalty := numberPenalty
	if f.OfCounts() {
		penalty = countPenalty
	}
	if f.classes == 2 && !f.multiLabel {
		penalty *= 2 // each of the two columns carries half of the usual single weight
	}
	f.penalties = slices.Repeat([]float64{penalty}, len(squares))
	f.penalties[len(squares)-1] = interceptPenalty
	for column, square := range squares {
		stretch := 1 / math.Sqrt(doubt/float64(f.classes)*square+f.penalties[column])
		f.stretch = append(f.stretch, float32(stretch))
		f.penalties[column] *= stretch * stretch
	}
	for _, b := range slices.Concat(f.folds[:]...) {
		if b.sparse == nil {
			for i := range b.labels {
				row := b.rows.Row(i)
				for column, stretch := range f.stretch {
					row[column] *= stretch
				}
			}
			continue
		}
		for i := range b.labels {
			row := b.sparse.rows.Row(i)
			for at, column := range row.Index {
				row.Values[at] *= f.stretch[column]
			}
		}
	}
}

// prepare makes the fits that a classifier of the training folds needs: its own, and one without each of the
// held-out folds. Each fit is the same whichever others have been made.
func (f *featureFits) prepare(ctx context.Context, training, heldOut foldSet) {
	var missing []foldSet
	for fold := range foldCount {
		if heldOut.has(fold) && f.fits[training.without(fold)] == nil {
			missing = append(missing, training.without(fold))
		}
	}
	parallel.Each(len(missing), func(_, i int) { f.fit(ctx, missing[i]) })
	f.fit(ctx, training)
}

// fit reads the labels of some folds alone. If they include fold 0, L-BFGS starts from the fit without that one.
func (f *featureFits) fit(ctx context.Context, folds foldSet) {
	if f.fits[folds] != nil {
		return
	}
	r, e, start := f.regression, answering, make([]float64, len(f.penalties)*f.classes)
	if leftOut := bits.OnesCount(uint(allFolds &^ folds)); leftOut > 1 {
		e = calibrating
	} else if folds.has(0) && f.wide == nil {
		f.fit(ctx, folds.without(0))
		start = f.fits[folds.without(0)]
	}
	for fold, blocks := range f.folds {
		if folds.has(fold) {
			r.blocks = append(r.blocks, blocks...)
		}
	}
	switch {
	case len(r.blocks) == 0:
		f.fits[folds] = start
	case f.wide != nil:
		f.fits[folds] = f.wide.fit(ctx, r, f.labelsIn(folds), e)
	default:
		f.fits[folds] = r.fit(ctx, start, e)
	}
}

// labelsIn returns the labels of all examples in the order of their folds, with nil for those of other folds.
func (f *featureFits) labelsIn(folds foldSet) (labels [][]int) {
	for fold, blocks := range f.folds {
		for _, b := range blocks {
			if folds.has(fold) {
				labels = append(labels, b.labels...)
			} else {
				labels = append(labels, make([][]int, len(b.labels))...)
			}
		}
	}
	return labels
}

// heldOut fills the logits of a fold's first examples, by the fit to some other folds.
func (f *featureFits) heldOut(logits dense.Matrix, fold int, others foldSet) {
	if logits.Rows == 0 {
		return
	}
	w := f.folds[fold][0].rounded(f.fits[others], f.classes)
	for _, b := range f.folds[fold] {
		if count := min(logits.Rows, len(b.labels)); count > 0 {
			logits.RowRange(0, count).CopyFrom(b.times(w).RowRange(0, count).ColRange(0, f.classes))
			logits = logits.RowRange(count, logits.Rows)
		}
	}
}

// linear returns the fit to some folds, on the features' own scale.
func (f *featureFits) linear(folds foldSet) *Linear {
	l, columns := f.Linear, len(f.stretch)-1
	l.Weights = dense.Convert[float32](dense.Wrap(columns+1, f.classes, f.fits[folds]))
	for column, stretch := range f.stretch {
		scale(l.Weights.Row(column), stretch)
	}
	if slopes := l.Weights.RowRange(0, columns); f.rotation.Rows > 0 {
		slopes.CopyFrom(dense.Product(f.rotation, slopes))
	}
	for column, mean := range f.mean {
		addScaled(l.Weights.Row(columns), -mean, l.Weights.Row(column))
	}
	return &l
}
