package report

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func TestPrintedBoundsStayTrue(t *testing.T) {
	parse := func(text string) float64 {
		x, err := strconv.ParseFloat(strings.Replace(text, "%", "e-2", 1), 64)
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
	stream := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		x := stream.NormFloat64() * math.Pow10(stream.IntN(14)-9)
		f := eigenpair.Figure(x)
		low := parse(down.percent(f))
		high := parse(up.percent(f))
		if !(low <= x && x <= high && high-low <= 0.00101) {
			t.Fatalf("%g as a percentage is between %g and %g", x, low, high)
		}
		low = parse(down.number(f))
		high = parse(up.number(f))
		if !(low <= x && x <= high && high-low <= 0.0101*math.Abs(x)+1.01e-6) {
			t.Fatalf("%g is between %g and %g", x, low, high)
		}
	}
}

func TestFormats(t *testing.T) {
	nan := eigenpair.Figure(math.NaN())
	for _, c := range [][2]string{
		{up.percent(0.07), "7.0%"},
		{up.percent(1e-9), "0.1%"},
		{nearest.percent(-1e-17), "0.0%"},
		{up.number(0), "0"},
		{up.number(-1e-17), "0"},
		{down.number(0.36699), "0.366"},
		{up.percent(nan), unknown},
		{between(0.1239, 0.4561), "0.123 to 0.457"},
		{between(2, eigenpair.Figure(math.Inf(1))), "2 or more"},
		{legible("abcdefghij", 7), "abc…hij"},
		{name("a\tb\u202ec\x00\xff"), "a b\ufffdc\ufffd\ufffd"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
