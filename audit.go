package eigenpair

import (
	"context"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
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
func Audit(ctx context.Context, vectors *Vectors, pairs *Pairs, labels []Label, options AuditOptions) (*AuditResult, error) {
	if err := vectors.validate(); err != nil {
		return nil, err
	}
	result := &AuditResult{Items: len(pairs.IDs), K: vectors.K, ProbeError: noFigure, Notes: []string{}}
	withConstant, err := result.lineUp(vectors, pairs.IDs)
	if err != nil {
		return nil, err
	}
	optimum, err := Embed(ctx, pairs, EmbedOptions{K: vectors.K, Teleport: options.Teleport, Seed: options.Seed, Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	g, err := optimum.graph()
	if err != nil {
		return nil, err
	}
	theirs := withConstant.ColRange(1, withConstant.Cols)
	span := certify.NewSpan(g, theirs)
	ordered := span.Ordered()
	result.describe(ordered, certify.EffectiveRank(theirs, g.Roots()))
	result.Eigenvalues, result.OptimalLoss = optimum.info.Eigenvalues, Figure(optimum.info.Loss)
	result.ExcessLoss = max(0, Figure(result.Loss)-result.OptimalLoss) // the optimum is itself found to a tolerance
	result.Angles = certify.Angles(certify.Orthonormalize(nil, optimum.items.vectors, g.Roots()), span.Basis)
	if labels == nil {
		return result, nil
	}
	// The certificate takes the vectors exactly as they are, and never reads eigenvalues.
	asGiven := optimum.withVectors(withConstant, slices.Repeat([]float64{1}, withConstant.Cols))
	if result.Certificate, err = asGiven.Certify(ctx, labels, CertifyOptions{Seed: options.Seed, Progress: options.Progress}); err != nil {
		return nil, err
	}
	result.dropWhatAssumesTheOptimum()
	return result, result.probe(ctx, optimum.withVectors(ordered.Features, ordered.Values), labels, options)
}

// dropWhatAssumesTheOptimum takes from the certificate the paper's figures, which are about
// the exact minimiser, and the advice to add columns where better ones are wanted.
func (r *AuditResult) dropWhatAssumesTheOptimum() {
	const nearlyOptimal = 0.05 // the excess, as a share of the optimal loss
	c := r.Certificate
	c.TextbookBound, c.Rho, c.Clusters = noFigure, nil, []ClusterCount{}
	if excess := float64(-r.ExcessLoss / r.OptimalLoss); c.Diagnosis != nil && *c.Diagnosis == RaiseK && excess > nearlyOptimal {
		c.Diagnosis = nil
		c.Advice = fmt.Sprintf("The pairs tell more of the classes than these vectors hold, and their loss is %s short of the optimum: "+
			"try better vectors before more columns.", percent(excess))
	}
}

// AuditViews judges an encoder by its outputs on two views of each datum, row by row.
// Without the graph there is no optimum or certificate, and the Ritz values are
// estimates. Labels, which may be nil, name the first view's ids.
func AuditViews(ctx context.Context, first, second *Vectors, labels []Label, options AuditOptions) (*AuditResult, error) {
	for _, view := range []*Vectors{first, second} {
		if err := view.validate(); err != nil {
			return nil, err
		}
	}
	n, k := len(first.IDs), first.K
	if len(second.IDs) != n || second.K != k {
		return nil, badInput("the views must match row by row, but one is %d × %d and the other %d × %d", n, k, len(second.IDs), second.K)
	}
	result := &AuditResult{Items: n, K: k, OptimalLoss: noFigure, ExcessLoss: noFigure, ProbeError: noFigure, Notes: []string{}}
	if !slices.Equal(first.IDs, second.IDs) {
		if slices.Equal(slices.Sorted(slices.Values(first.IDs)), slices.Sorted(slices.Values(second.IDs))) {
			return nil, badInput("the views have the same ids in different orders; they must match row by row")
		}
		result.note("the views have different ids, and are matched row by row")
	}
	if n < 20*k {
		result.note("%d pairs are few for %d columns: chance agreement makes the Ritz values too high and the loss too low", n, k)
	}
	views := dense.Wrap(2*n, k, slices.Concat(first.Values, second.Values))
	ordered := certify.OrderViews(views)
	result.describe(ordered, certify.EffectiveRank(views, nil))
	if labels == nil {
		return result, nil
	}
	data := &Model{info: Info{Kind: KindPairs, Items: n, Tolerance: defaultTolerance}, items: &collection{ids: first.IDs}}
	data.info.Kind, data.ownKeys = KindImages, equal.Rows(dense.Wrap(n, k, first.Values))
	return result, result.probe(ctx, data.withVectors(ordered.Features, ordered.Values), labels, options)
}

func (v *Vectors) validate() error {
	if v == nil || len(v.IDs) == 0 || v.K < 1 || len(v.Values) != len(v.IDs)*v.K {
		return badInput("the vectors are empty, or their values are not K for each id")
	}
	if v.K > maxK {
		return badInput("the vectors have %d columns; the limit is %d", v.K, maxK)
	}
	if at := slices.IndexFunc(v.Values, notFinite); at >= 0 {
		return badInput("the vector of %q is not finite", v.IDs[at/v.K])
	}
	return validateIDs(v.IDs)
}

func notFinite(value float32) bool { return value-value != 0 }

func (r *AuditResult) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// lineUp returns a column of ones and then the vectors of the given ids.
func (r *AuditResult) lineUp(vectors *Vectors, ids []string) (dense.Matrix, error) {
	given, rows := newCollection(SideItems, vectors.IDs, dense.Matrix{}, nil), dense.New(len(ids), vectors.K+1)
	var missing []string
	for x, id := range ids {
		rows.Set(x, 0, 1)
		if at, found := given.find(id); found {
			copy(rows.Row(x)[1:], vectors.Row(at))
		} else {
			missing = append(missing, id)
		}
	}
	if len(missing) == len(ids) {
		return rows, badInput("no item has a vector: the pairs have %s, and the vectors %s", examples(ids), examples(vectors.IDs))
	}
	if len(missing) > 0 {
		r.note("%d items have no vector, and get zeros: %s", len(missing), examples(missing))
	}
	if extra := len(vectors.IDs) - len(ids) + len(missing); extra > 0 {
		r.note("%d vectors are of ids that no pair has, and are left out", extra)
	}
	return rows, nil
}

func (r *AuditResult) describe(ordered certify.Ordered, effectiveRank float64) {
	r.Loss, r.EffectiveRank = certify.Loss(ordered.Values, r.K), effectiveRank
	r.RitzValues = ordered.Values[:min(r.K, len(ordered.Values))]
	if len(ordered.Values) < r.K {
		r.note("the %d columns and the constant span only %d dimensions", r.K, len(ordered.Values))
	}
}

func (r *AuditResult) probe(ctx context.Context, m *Model, labels []Label, options AuditOptions) (err error) {
	if r.Probe, err = m.Probe(ctx, labels, ProbeOptions{NoSmoothing: true, Seed: options.Seed, Progress: options.Progress}); err == nil {
		r.ProbeError, r.Probe.Model = 1-r.Probe.Accuracy, nil
	}
	return err
}

// withVectors returns a model of the same graph whose items have other vectors.
func (m *Model) withVectors(vectors dense.Matrix, eigenvalues []float64) *Model {
	other := *m
	other.info.K, other.info.Eigenvalues = vectors.Cols, eigenvalues
	other.items = newCollection(SideItems, m.items.ids, vectors, m.items.weights)
	return &other
}
