package eigenpair

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// alignWith fits the orthogonal R that minimises ‖F·R − F_old‖ over the shared items:
// R = U·Vᵀ, where FᵀF_old = U·Σ·Vᵀ (Procrustes). The narrower of the two is first
// widened by zeros. R changes no inner product, so F·R is a minimiser too.
func (m *Model) alignWith(old *Model) error {
	var ours, theirs []int
	for i, id := range m.rows().ids {
		if j, known := old.rows().find(id); known {
			ours, theirs = append(ours, i), append(theirs, j)
		}
	}
	if len(ours) == 0 {
		return badInput("--align needs shared ids, but the input has %s and the earlier model has %s", examples(m.rows().ids), examples(old.rows().ids))
	}
	source, target := dense.New(len(ours), m.info.K), dense.New(len(ours), old.info.K)
	for row := range ours {
		copy(source.Row(row), m.rows().vectors.Row(ours[row]))
		copy(target.Row(row), old.rows().vectors.Row(theirs[row]))
	}
	target = old.aligned(target)
	width := max(source.Cols, target.Cols)
	cross := dense.New64(width, width)
	cross.RowRange(0, source.Cols).ColRange(0, target.Cols).CopyFrom(dense.Gram(source, target))

	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(width, width, cross.Data), mat.SVDFull) {
		return errors.New("the singular value decomposition for --align did not converge")
	}
	var u, v, rotation mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	rotation.Mul(&u, v.T())
	m.alignment = dense.Convert[float32](dense.Wrap(source.Cols, width, rotation.RawMatrix().Data))
	m.info.AlignedOn = len(ours)

	if len(ours) < 2*width {
		m.note("only %d ids are shared with the earlier model, too few to fix a rotation of %d columns well", len(ours), width)
	}
	if source.Cols < target.Cols {
		m.note("exports have %d columns, like the earlier model's, though k is %d", target.Cols, source.Cols)
	} else if source.Cols > target.Cols {
		m.note("of the %d columns, only the first %d are comparable with the earlier model's", source.Cols, target.Cols)
	}
	return nil
}

// aligned returns vectors as they are exported.
func (m *Model) aligned(vectors dense.Matrix) dense.Matrix {
	if m.alignment.Rows == 0 {
		return vectors
	}
	return dense.Product(vectors, m.alignment)
}
