package chart

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func short(x float64) string { return fmt.Sprintf("%.6g", x) }

func TestAxesHoldTheirValuesWithRoomForTicks(t *testing.T) {
	stream := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		values := make([]float64, 1+stream.IntN(12))
		scale := math.Pow10(stream.IntN(8) - 4)
		for i := range values {
			values[i] = scale * stream.ExpFloat64()
		}
		withUnknown := append(slices.Clone(values), math.NaN(), math.Inf(1))
		for _, axis := range []Axis{Linear("", short, 1e-6, withUnknown...), Log("", short, withUnknown...)} {
			for _, value := range values {
				at := axis.position(value)
				if !(at > -1e-9 && at < 1+1e-9) {
					t.Fatalf("%g of %v is at %v", value, values, at)
				}
			}
			ticks := axis.Ticks()
			if len(ticks) == 0 {
				t.Fatalf("no ticks for %v", values)
			}
			for i, tick := range ticks[1:] {
				if !(math.Abs(float64(tick.At-ticks[i].At)) >= 0.12) {
					t.Fatalf("ticks %v are crowded", ticks)
				}
			}
		}
	}
}

func TestPlotLeavesOutWhatIsUnknown(t *testing.T) {
	plot := Plot{
		X: Log("", short, 1, 100),
		Y: Linear("", short, 0.1, 0, 1),
		Series: []Series{
			{Points: []Point{{X: 1, Y: 0}, {X: 0, Y: 1}, {X: 5, Y: math.NaN()}, {X: 10, Y: 0.75}}},
			{Points: []Point{{X: 1, Y: math.Inf(1)}}},
		},
		Level: Level{"Baseline", math.NaN()},
	}
	layers := plot.Layers()
	if len(layers) != 1 || layers[0].Line != "0,100 50,25" {
		t.Errorf("layers are %+v", layers)
	}
	line := plot.LevelLine()
	if line != nil {
		t.Errorf("an unknown level is drawn at %v", line.At)
	}
}

func TestPensDiffer(t *testing.T) {
	seen := map[Pen]bool{Gray: true, Faint: true}
	for i := range Pens {
		if seen[NthPen(i)] {
			t.Errorf("pen %d is in use already", i)
		}
		seen[NthPen(i)] = true
	}
}

func TestLabelsStandOnTheirOwnCrowd(t *testing.T) {
	crowd := func(x, y float64, n int) []Point { return slices.Repeat([]Point{{X: x, Y: y}}, n) }
	m := Map{Series: []Series{
		{Name: "first", Points: slices.Concat(crowd(0.1, 0.1, 9), crowd(0.5, 0.5, 5))},
		{Name: "outnumbered", Points: crowd(0.1, 0.1, 8)},
		{Name: "too near", Points: crowd(0.6, 0.5, 5)},
		{Name: "at the edge", Points: crowd(1, 0.9, 5)},
	}}
	labels := m.Labels()
	if len(labels) != 2 || labels[0] != (Mark{0.5, 0.5, "first"}) || !(labels[1].X+labels[1].halfWidth() <= 1) {
		t.Errorf("labels are %v", labels)
	}
}
