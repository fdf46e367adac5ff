package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/spectral"
	"github.com/eigenpair/eigenpair/internal/words"
)

// AuditOptions are the settings of [Audit] and [AuditViews].
type AuditOptions struct {
	Teleport *float64 // as in [EmbedOptions]; views have none
	Seed     uint64
	Progress Progress
}

// AuditResult judges an embedding by the spectral contrastive loss. A constant feature
// is added first, and all but EffectiveRank are the same for any invertible mixing of columns.
type AuditResult struct {
	Items int `json:"items"`
	K     int `json:"k"`
	// Loss is that after the best linear map to K dimensions.
	Loss        float64 `json:"loss"`
	OptimalLoss Figure  `json:"optimal_loss"`
	ExcessLoss  Figure  `json:"excess_loss"`
	// RitzValues say how well the embedding's best directions agree across a pair. On a
	// graph, each is at most the matching eigenvalue.
	RitzValues  []float64 `json:"ritz_values"`
	Eigenvalues []float64 `json:"eigenvalues"`
	// Angles are the principal angles, in degrees, from the optimum's span to the embedding's.
	Angles        []float64 `json:"angles"`
	EffectiveRank float64   `json:"effective_rank"`

	// With labels: the cross-validated error of a linear probe, and on a graph the
	// certificate for the embedding's span.
	ProbeError  Figure       `json:"probe_error"`
	Probe       *ProbeResult `json:"probe"`
	Certificate *Certificate `json:"certificate"`
	Notes       []string     `json:"notes"`
}

// Audit compares anyone's vectors with the optimum on a graph of pairs. Labels may be nil.
func Audit(ctx context.Context, vectors *Vectors, pairs *Pairs, labels []Label,
	options AuditOptions) (_ *AuditResult, err error) {
	defer publish(&err)
	if err := vectors.validate(); err != nil {
		return nil, err
	}
	r := newAuditResult(len(pairs.IDs), vectors.K)
	withConstant, err := r.lineUp(vectors, pairs.IDs)
	if err != nil {
		return nil, err
	}
	settings := EmbedOptions{K: vectors.K, Teleport: options.Teleport, Seed: options.Seed, Progress: options.Progress}
	optimum, err := Embed(ctx, pairs, settings)
	if err != nil {
		return nil, err
	}
	g, err := optimum.graph()
	if err != nil {
		return nil, err
	}
	given := withConstant.ColRange(1, withConstant.Cols)
	span := certify.NewSpan(g, given)
	ordered := span.Ordered()
	r.describe(ordered, certify.EffectiveRank(given, g.Roots()))
	r.Eigenvalues = optimum.info.Eigenvalues
	r.OptimalLoss = Figure(optimum.info.Loss)
	r.ExcessLoss = max(0, Figure(r.Loss)-r.OptimalLoss) // the optimum is itself found to a tolerance
	r.Angles = certify.Angles(certify.Orthonormalize(nil, optimum.items.Vectors, g.Roots()), span.Basis)
	if labels == nil {
		return r, nil
	}
	// The certificate takes the vectors exactly as they are, and never reads eigenvalues.
	asGiven := optimum.withItemVectors(slices.Repeat([]float64{1}, withConstant.Cols), withConstant)
	r.Certificate, err = asGiven.Certify(ctx, labels, CertifyOptions{Seed: options.Seed, Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	r.dropWhatAssumesTheOptimum()
	return r, r.probe(ctx, optimum.withItemVectors(ordered.Values, ordered.Features), labels, options)
}

func newAuditResult(items, k int) *AuditResult {
	return &AuditResult{
		Items:       items,
		K:           k,
		OptimalLoss: noFigure,
		ExcessLoss:  noFigure,
		ProbeError:  noFigure,
		Notes:       []string{},
	}
}

func (r *AuditResult) notes() *fault.Notes { return (*fault.Notes)(&r.Notes) }

// dropWhatAssumesTheOptimum takes from the certificate the paper's figures, which are about
// the exact minimiser, and the advice to add columns where better ones are wanted.
func (r *AuditResult) dropWhatAssumesTheOptimum() {
	const nearlyOptimal = 0.05 // the excess, as a fraction of the optimal loss
	c := r.Certificate
	c.TextbookBound = noFigure
	c.Rho = nil
	c.Clusters = []ClusterCount{}
	excess := float64(-r.ExcessLoss / r.OptimalLoss)
	if c.Diagnosis != nil && *c.Diagnosis == RaiseK && excess > nearlyOptimal {
		c.Diagnosis = nil
		c.Advice = fmt.Sprintf("The pairs tell more of the classes than these vectors hold, and their loss is %s "+
			"short of the optimum: try better vectors before more columns.", words.Roughly(excess))
	}
}

// AuditViews judges an encoder by its outputs on two views of each datum, row by row.
// Without the graph there is no optimum or certificate, and the Ritz values are
// estimates. Labels, which may be nil, name the first view's ids.
func AuditViews(ctx context.Context, first, second *Vectors, labels []Label,
	options AuditOptions) (_ *AuditResult, err error) {
	defer publish(&err)
	if err := cmp.Or(first.validate(), second.validate()); err != nil {
		return nil, err
	}
	n, k := len(first.IDs), first.K
	if len(second.IDs) != n || second.K != k {
		return nil, fault.Errorf("the views must match row by row, but one is %d × %d and the other %d × %d",
			n, k, len(second.IDs), second.K)
	}
	r := newAuditResult(n, k)
	if !slices.Equal(first.IDs, second.IDs) {
		if slices.Equal(slices.Sorted(slices.Values(first.IDs)), slices.Sorted(slices.Values(second.IDs))) {
			return nil, fault.Errorf("the views have the same ids in different orders; they must match row by row")
		}
		r.notes().Addf("the views have different ids, and are matched row by row")
	}
	if n < 20*k {
		r.notes().Addf("%d pairs are few for %d columns: "+
			"chance agreement makes the Ritz values too high and the loss too low", n, k)
	}
	views := dense.Wrap(2*n, k, slices.Concat(first.Values, second.Values))
	ordered := certify.OrderViews(views)
	r.describe(ordered, certify.EffectiveRank(views, nil))
	if labels == nil {
		return r, nil
	}
	return r, r.probe(ctx, modelOfRows(first).withItemVectors(ordered.Values, ordered.Features), labels, options)
}

// rowsKind is anyone's vectors, without a graph. It serves only to be probed.
type rowsKind struct {
	pairsKind
	given dense.Matrix
}

func (k rowsKind) keys(*Model, *collection) ([]uint64, error) { return equal.Rows(k.given), nil }

func modelOfRows(vectors *Vectors) *Model {
	rows := spectral.NewNodes(vectors.IDs)
	rows.Weights = slices.Repeat([]float64{1 / float64(len(vectors.IDs))}, len(vectors.IDs))
	return &Model{
		info:  Info{Items: len(vectors.IDs), Tolerance: defaultTolerance},
		items: newCollection(SideItems, rows, labels.ByRow),
		kind:  rowsKind{given: vectors.matrix()},
	}
}

// withItemVectors is withVectors for a model that has one side.
func (m *Model) withItemVectors(eigenvalues []float64, vectors dense.Matrix) *Model {
	return m.withVectors(eigenvalues, m.items.With(vectors, m.items.Weights), nil)
}

// lineUp returns a column of ones and then the vectors of the given ids.
func (r *AuditResult) lineUp(vectors *Vectors, ids []string) (dense.Matrix, error) {
	rows := dense.New(len(ids), vectors.K+1)
	paired, given := ident.RangeOf(nil, ids), ident.RangeOf(nil, vectors.IDs)
	if err := ident.RefuseShift("the pairs' ids", paired, "the vectors'", given); err != nil {
		return rows, err
	}
	positions, _ := spectral.NewNodes(vectors.IDs).Positions(ids)
	var missing []string
	for x, position := range positions {
		rows.Set(x, 0, 1)
		if position < 0 {
			missing = append(missing, ids[x])
		} else {
			copy(rows.Row(x)[1:], vectors.Row(position))
		}
	}
	if len(missing) == len(ids) {
		return rows, fault.Errorf("no item has a vector: the pairs have %s, and the vectors %s",
			fault.Examples(ids), fault.Examples(vectors.IDs))
	}
	if len(missing) > 0 {
		r.notes().Addf("%d items have no vector, and get zeros: %s", len(missing), fault.Examples(missing))
	}
	if extra := len(vectors.IDs) - len(ids) + len(missing); extra > 0 {
		r.notes().Addf("%d vectors are of ids that no pair has, and are left out", extra)
	}
	return rows, nil
}

func (r *AuditResult) describe(ordered certify.Ordered, effectiveRank float64) {
	r.Loss = certify.Loss(ordered.Values, r.K)
	r.EffectiveRank = effectiveRank
	r.RitzValues = ordered.Values[:min(r.K, len(ordered.Values))]
	if len(ordered.Values) < r.K {
		r.notes().Addf("the %d columns and the constant span only %d dimensions", r.K, len(ordered.Values))
	}
}

func (r *AuditResult) probe(ctx context.Context, m *Model, list []Label, options AuditOptions) error {
	result, err := m.Probe(ctx, list, ProbeOptions{NoSmoothing: true, Seed: options.Seed, Progress: options.Progress})
	if err != nil {
		return err
	}
	result.Model = nil
	r.Probe = result
	r.ProbeError = 1 - result.Accuracy
	return nil
}
