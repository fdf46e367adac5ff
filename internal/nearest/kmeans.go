package nearest

import (
	"context"
	"math/rand/v2"

	"github.com/eigenpair/eigenpair/internal/dense"
)

const (
	kmeansRounds  = 8
	rowsPerCentre = 32 // in the sample that k-means sees
)

// kmeans returns count centres, by Lloyd's iteration on a sample from random rows.
// It costs kmeansRounds·rowsPerCentre·count²·d multiplications.
func kmeans(ctx context.Context, rows dense.Matrix, count int, stream *rand.Rand) (dense.Matrix, error) {
	chosen := sampleRows(rows.Rows, count*rowsPerCentre, stream)
	sample, centres := gather(rows, chosen), gather(rows, chosen[:count])
	for range kmeansRounds {
		nearest, err := NewIndex(centres).QueryAll(ctx, sample, 1, nil)
		if err != nil {
			return dense.Matrix{}, err
		}
		for centre, members := range groupBy(nearest.Index, count) {
			if len(members) > 0 {
				average(centres.Row(centre), sample, members)
			}
		}
	}
	return centres, nil
}

// average sets mean to that of the chosen rows.
func average(mean []float32, rows dense.Matrix, chosen []int32) {
	sums := make([]float64, len(mean))
	for _, i := range chosen {
		for j, value := range rows.Row(int(i)) {
			sums[j] += float64(value)
		}
	}
	for j, sum := range sums {
		mean[j] = float32(sum / float64(len(chosen)))
	}
}

// groupBy returns, for each label below count, the positions that have it.
func groupBy(labels []int32, count int) [][]int32 {
	groups := make([][]int32, count)
	for i, label := range labels {
		groups[label] = append(groups[label], int32(i))
	}
	return groups
}

// sampleRows returns size different numbers below n in random order, or all if there are fewer.
func sampleRows(n, size int, stream *rand.Rand) []int32 {
	sample := make([]int32, min(n, size))
	for i, row := range stream.Perm(n)[:len(sample)] {
		sample[i] = int32(row)
	}
	return sample
}

// gather returns a copy of the chosen rows.
func gather(rows dense.Matrix, chosen []int32) dense.Matrix {
	gathered := dense.New(len(chosen), rows.Cols)
	for i, row := range chosen {
		copy(gathered.Row(i), rows.Row(int(row)))
	}
	return gathered
}
