package main

import (
	"fmt"
	"math"

	"github.com/eigenpair/eigenpair"
)

const (
	cutClasses, cutClusters = 3, 12
	cutLeakage              = 0.02
)

// subclusters checks that cuts inside a class matter only while k is below the number of
// clusters, provided that each cluster is well connected.
func subclusters(l *lab) {
	n, k := cutClusters*size(l, 400, 50), size(l, 256, 24)
	l.Setup = fmt.Sprintf("%d items in %d classes, and %g of the pairs cross classes. "+
		"A class is one random graph, or %d with no pair between them, or %[4]d cycles.",
		n, cutClasses, cutLeakage, cutClusters/cutClasses)
	l.Columns = []string{"a class is", "k", "gap", "error", "bound"}
	measure := func(name string, clusters, k int, cycles bool) *curve {
		model, wrong := l.embed(clustered(n, clusters, cycles), eigenpair.EmbedOptions{K: k}), &curve{name: name}
		for _, t := range l.certify(model, labelled(n, func(i int) int { return i % cutClasses })).ByK {
			l.row(name, t.K, max(0, t.Gap), t.Error, t.Bound)
			wrong.add(float64(t.K), float64(t.Error))
		}
		return wrong
	}
	whole := measure("one cluster", cutClasses, min(k, 32), false)
	cut := measure("four clusters", cutClusters, min(k, 32), false)
	cycles := measure("four cycles", cutClusters, k, true)
	l.plot("k", "Error", linear, whole, cut, cycles)

	l.claim("error with whole classes, from k = 3", atMost(0.01), whole.where(cutClasses, math.Inf(1))...)
	l.claim("error with 12 clusters, from k = 12", atMost(0.01), cut.where(cutClusters, math.Inf(1))...)
	l.claim("error with 12 clusters, up to k = 8", atLeast(0.2), cut.where(1, 8)...)
	l.claim("error with 12 cycles, at k = 12 to 24", atLeast(0.2), cycles.where(cutClusters, 2*cutClusters)...)
}

// clustered puts item i in cluster i mod clusters, and so in class i mod cutClasses.
func clustered(n, clusters int, cycles bool) *eigenpair.Pairs {
	const degree = 8
	rng, pairs := stream("clustered"), &entries{}
	for i := range n {
		if cycles {
			pairs.add(i, (i+clusters)%n, 1-cutLeakage)
		}
		for range degree {
			if !cycles {
				pairs.add(i, (i+clusters*rng.IntN(n/clusters))%n, (1-cutLeakage)/degree)
			}
			pairs.add(i, (i+cutClasses*rng.IntN(n/cutClasses)+1+rng.IntN(cutClasses-1))%n, cutLeakage/degree)
		}
	}
	return pairs.pairs(n)
}
