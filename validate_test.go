package eigenpair_test

import (
	"math"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func TestEmbedRefusesBadOptions(t *testing.T) {
	for words, options := range map[string]eigenpair.EmbedOptions{
		"k is -1":               {K: -1},
		"the limit is 2048":     {K: math.MaxInt},
		"teleport is 1":         {Teleport: new(1.0)},
		"teleport is -0.1":      {Teleport: new(-0.1)},
		"teleport is NaN":       {Teleport: new(math.NaN())},
		"tolerance is NaN":      {Tolerance: math.NaN()},
		"tolerance is 1":        {Tolerance: 1},
		"neighbors is 1001":     {Neighbors: 1001},
		"apply only to a table": {Standardize: true},
	} {
		_, err := eigenpair.Embed(t.Context(), separatePaths(3000), options)
		wantRefusal(t, err, words)
	}
}

func TestEmbedRefusesBadInput(t *testing.T) {
	ab := []string{"a", "b"}
	zero, one := []int32{0}, []int32{1}
	category := []eigenpair.Column{{Name: "c", Categories: ab}}
	for words, input := range map[string]eigenpair.Input{
		"there is no input":   nil,
		"there are no pairs":  &eigenpair.Pairs{},
		"differ in length":    &eigenpair.Pairs{IDs: ab, First: zero},
		"indices 0 and -1":    &eigenpair.Pairs{IDs: ab, First: zero, Second: []int32{-1}},
		"has weight 0":        &eigenpair.Pairs{IDs: ab, First: zero, Second: one, Weights: []float32{0}},
		"has weight NaN":      &eigenpair.Pairs{IDs: ab, First: zero, Second: one, Weights: []float32{missing}},
		`"a" is listed twice`: &eigenpair.Pairs{IDs: []string{"a", "a"}, First: zero, Second: one},
		`"b" is in no pair`:   &eigenpair.Pairs{IDs: ab, First: zero, Second: zero},
		`"b" holds 1e-60`: &eigenpair.Pairs{IDs: ab, First: []int32{0, 1}, Second: []int32{0, 1},
			Weights: []float32{1e30, 1e-30}},
		"indices 1 and 0":         &eigenpair.Groups{GroupIDs: ab[:1], ItemIDs: ab, Group: one, Item: zero},
		`cannot be of kind "zoo"`: &eigenpair.Groups{Kind: "zoo"},
		"cannot hold 3 values":    tableOf(numberColumns("x", "y"), 1, 2, 3),
		"is not finite":           tableOf(numberColumns("x"), 1, float32(math.Inf(1))),
		"2 is not the index":      tableOf(category, 0, 2),
		"0.5 is not the index":    tableOf(category, 0, 0.5),
	} {
		_, err := eigenpair.Embed(t.Context(), input, plain(2))
		wantRefusal(t, err, words)
	}
}
