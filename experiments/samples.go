package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// With k = 6 and 4 positive eigenvalues, Theorem 4.2's gap λ_⌊3k/4⌋ − λ_k is positive.
const mixedClasses, mixedK = 4, 6

// A population is a graph that is known exactly. Its data are of 4 kinds. A view belongs to
// its class's kind by a fraction from ½ to 1 and to a rival by the rest, so that some views are
// hard at any size of sample. All views weigh the same.
type population struct {
	graph   *graph.Graph
	labels  graph.Labels
	optimum *eigenpair.Model
}

func (l *lab) population(views int) population {
	members, labels := &entries{}, graph.Labels{Count: mixedClasses}
	for x := range views {
		class, rank := x%mixedClasses, x/mixedClasses
		fraction := 0.5 + 0.5*(float64(rank)+0.5)/float64(views/mixedClasses)
		members.add(class, x, fraction)
		members.add((class+1+rank%(mixedClasses-1))%mixedClasses, x, 1-fraction)
		labels.Class = append(labels.Class, int32(class))
	}
	groups := members.groups(numbered("kind", mixedClasses), numbered("", views))
	optimum := l.embed(groups, eigenpair.EmbedOptions{K: mixedK})
	return population{graph.Groups(mixedClasses, views, members.Entries, 0), labels, optimum}
}

// samples checks that what finite data and finite labels cost falls like 1/√n or faster.
func samples(l *lab) {
	draws := size(l, 12, 3)
	l.Setup = fmt.Sprintf("Views of 4 classes, each partly of a rival class, k = %d. The encoder is the minimiser "+
		"of the loss on n drawn pairs, among all functions. The probe minimises the capped loss on n drawn labels. "+
		"Each figure is a mean over %d or more draws, less that of the whole population. "+
		"Slopes have 95%% intervals.", mixedK, draws)
	l.Columns = []string{"drawn", "n", "excess loss", "excess error", "excess error of eigenpair probe"}
	pairs := size(l,
		[]int{2000, 4000, 8000, 16_000, 32_000, 64_000, 128_000, 256_000}, []int{400, 800, 1600, 3200, 6400})
	l.fewPairs(l.population(size(l, 240, 48)), pairs, draws)
	labels := size(l, []int{16, 32, 64, 128, 256, 512, 1024, 2048}, []int{16, 32, 64, 128, 256})
	l.fewLabels(l.population(size(l, 12_000, 1200)), labels, 4*draws)
}

func (l *lab) fewPairs(p population, counts []int, draws int) {
	loss, wrong := &curve{name: "Loss"}, &curve{name: "Error"}
	rng := stream("pairs")
	bestLoss, bestError := p.optimum.Info().Loss, p.witnessError(matrixOf(vectorsOf(p.optimum)))
	for _, n := range counts {
		var excessLoss, excessError float64
		for range draws {
			drawn := &entries{}
			for _, pair := range p.graph.Draw(rng, n) {
				drawn.add(int(pair[0]), int(pair[1]), 1)
			}
			f := matrixOf(vectorsOf(l.embed(drawn.pairs(p.graph.Size()), eigenpair.EmbedOptions{K: mixedK})))
			excessLoss += (populationLoss(p.graph, f) - bestLoss) / float64(draws)
			excessError += (p.witnessError(f) - bestError) / float64(draws)
		}
		l.row("pairs", n, excessLoss, excessError, "")
		loss.add(float64(n), excessLoss)
		wrong.add(float64(n), excessError)
	}
	l.plot("Unlabelled data", "Excess", logarithmic, loss, wrong)
	l.claimSlope("4.1: slope of the excess loss in the data", atMost(-0.5), loss)
	l.claimSlope("4.2: slope of the excess error in the data", atMost(-0.4), wrong)
}

// witnessError is that of the least-squares probe that knows every label.
func (p population) witnessError(f dense.Matrix) (fraction float64) {
	basis := certify.Orthonormalize(nil, f, p.graph.Roots())
	for x, class := range certify.Witnesses(basis, p.labels, []int{basis.Cols})[0].Predictions {
		if class != p.labels.Class[x] {
			fraction += p.graph.Weights()[x]
		}
	}
	return fraction
}

func (l *lab) fewLabels(p population, counts []int, draws int) {
	loss, wrong := &curve{name: "Capped loss"}, &curve{name: "Error"}
	ours := &curve{name: "Error of eigenpair probe"}
	f := dense.Convert[float64](matrixOf(vectorsOf(p.optimum)))
	rng := stream("labels")
	radius := 1 / p.optimum.Info().Eigenvalues[mixedClasses-1]
	named := labelled(f.Rows, func(x int) int { return x % mixedClasses })
	bestLoss, bestError := judgeProbe(f, p.labels.Class, fitCapped(f, p.labels.Class, radius))
	for _, n := range counts {
		var excessLoss, excessError, ourError float64
		for draw := range draws {
			rows := dense.New64(n, f.Cols)
			classes, labels := make([]int32, n), make([]eigenpair.Label, n)
			for i, x := range rng.Perm(f.Rows)[:n] {
				copy(rows.Row(i), f.Row(x))
				classes[i], labels[i] = p.labels.Class[x], named[x]
			}
			risk, fraction := judgeProbe(f, p.labels.Class, fitCapped(rows, classes, radius))
			excessLoss += (risk - bestLoss) / float64(draws)
			excessError += (fraction - bestError) / float64(draws)
			if probes := size(l, draws/4, 1); draw < probes {
				ourError += (l.probeError(p, labels) - bestError) / float64(probes)
			}
		}
		l.row("labels", n, excessLoss, excessError, ourError)
		loss.add(float64(n), excessLoss)
		wrong.add(float64(n), excessError)
		ours.add(float64(n), ourError)
	}
	l.plot("Labels", "Excess", logarithmic, loss, wrong, ours)
	l.claimSlope("4.3: slope of the excess capped loss in the labels", atMost(-0.5), loss)
	l.claimSlope("4.3: slope of the excess error in the labels", atMost(-0.4), wrong)
	l.claimSlope("4.3: the same for eigenpair probe", atMost(-0.4), ours)
}

func (l *lab) probeError(p population, labels []eigenpair.Label) (fraction float64) {
	for x, prediction := range must(p.optimum.Probe(l.ctx, labels, eigenpair.ProbeOptions{})).Predictions {
		if prediction.Label != strconv.Itoa(int(p.labels.Class[x])) {
			fraction += p.graph.Weights()[x]
		}
	}
	return fraction
}

// fitCapped minimises the mean of Σ_c min((score_c − onehot_c)², 1) over weights of at most
// this Frobenius norm, by projected gradient descent from 0. The loss is not convex, so the
// minimum is a local one. A step of ½ is safe, since E[ffᵀ] is near diag(λ).
func fitCapped(f dense.Matrix64, classes []int32, radius float64) dense.Matrix64 {
	const steps = 100
	weights, gradient := dense.New64(f.Cols, mixedClasses), dense.New64(f.Cols, mixedClasses)
	residuals := dense.New64(f.Rows, mixedClasses)
	for range steps {
		dense.Mul(residuals, f, weights)
		for i, class := range classes {
			residuals.Row(i)[class]--
		}
		for i, residual := range residuals.Data {
			if math.Abs(residual) > 1 {
				residuals.Data[i] = 0
			}
		}
		dense.MulT(gradient, f, residuals)
		floats.AddScaled(weights.Data, -1/float64(f.Rows), gradient.Data)
		floats.Scale(min(1, radius/floats.Norm(weights.Data, 2)), weights.Data)
	}
	return weights
}

// judgeProbe returns the mean capped loss, and the fraction of errors.
func judgeProbe(f dense.Matrix64, classes []int32, weights dense.Matrix64) (loss, wrong float64) {
	scores := dense.Product(f, weights)
	for i, class := range classes {
		row := scores.Row(i)
		if row[class] < slices.Max(row) {
			wrong++
		}
		row[class]--
		for _, residual := range row {
			loss += min(residual*residual, 1)
		}
	}
	return loss / float64(f.Rows), wrong / float64(f.Rows)
}
