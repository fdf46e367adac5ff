package main

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/eigenpair/eigenpair/internal/chart"
)

// A curve is one measured quantity against a setting.
type curve struct {
	name   string
	xs, ys []float64
}

func (c *curve) add(x, y float64) { c.xs, c.ys = append(c.xs, x), append(c.ys, y) }

// where returns the values at the settings from low to high.
func (c *curve) where(low, high float64) (ys []float64) {
	for i, x := range c.xs {
		if x >= low && x <= high {
			ys = append(ys, c.ys[i])
		}
	}
	return ys
}

// slope fits a power law by least squares on the logarithms of three or more points. It
// returns the exponent, and half the width of its 95% interval by Student's t.
func (c *curve) slope() (slope, margin float64) {
	xs, ys := slices.Clone(c.xs), slices.Clone(c.ys)
	for i := range xs {
		xs[i], ys[i] = math.Log(xs[i]), math.Log(ys[i])
	}
	intercept, slope := stat.LinearRegression(xs, ys, nil, false)
	n, squares := float64(len(xs)), 0.0
	for i, x := range xs {
		squares += (ys[i] - intercept - slope*x) * (ys[i] - intercept - slope*x)
	}
	t := distuv.StudentsT{Sigma: 1, Nu: n - 2}.Quantile(0.975)
	return slope, t * math.Sqrt(squares/(n-2)/((n-1)*stat.Variance(xs, nil)))
}

// A scale makes a vertical axis that holds the values.
type scale func(title string, values []float64) chart.Axis

func linear(title string, values []float64) chart.Axis {
	return chart.Linear(title, digits, 1e-3, append(values, 0)...)
}

// logarithmic runs from one power of ten to another.
func logarithmic(title string, values []float64) chart.Axis {
	var powers []float64
	for _, value := range values {
		if exponent := math.Log10(value); value > 0 {
			powers = append(powers, math.Pow(10, math.Floor(exponent)), math.Pow(10, math.Ceil(exponent)))
		}
	}
	return chart.Log(title, func(x float64) string { return strconv.FormatFloat(x, 'g', 3, 64) }, powers...)
}

// plot draws curves against a logarithmic horizontal axis.
func (l *lab) plot(xTitle, yTitle string, vertical scale, curves ...*curve) {
	series := make([]chart.Series, len(curves))
	for i, c := range curves {
		series[i] = chart.Series{Name: c.name, Pen: chart.NthPen(i)}
		for j, x := range c.xs {
			title := digits(x) + ": " + digits(c.ys[j])
			series[i].Points = append(series[i].Points, chart.Point{X: x, Y: c.ys[j], Title: title})
		}
	}
	xs, ys := chart.Coordinates(series...)
	l.Plots = append(l.Plots, chart.Plot{
		Description: yTitle + " against " + xTitle,
		X:           chart.Log(xTitle, digits, xs...),
		Y:           vertical(yTitle, ys),
		Series:      series,
	})
}
