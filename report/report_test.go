package report_test

import (
	"errors"
	"io"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/report"
)

// unprintable matches what Go writes for numbers that are not finite and for failed formatting.
var unprintable = regexp.MustCompile(`NaN|Inf|ZgotmplZ|%!`)

func checkPrintable(t *testing.T, page string) {
	t.Helper()
	at := unprintable.FindStringIndex(page)
	if at != nil {
		t.Errorf("the page has %q", page[max(0, at[0]-60):at[1]])
	}
}

func checkSays(t *testing.T, page string, phrases ...string) {
	t.Helper()
	said := text(page)
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			t.Errorf("the page lacks %q:\n%.1500s", phrase, said)
		}
	}
}

func TestCertificatePages(t *testing.T) {
	phrases := map[string][]string{
		"all labels": {
			"Bound proved", "Error against dimensions", "Map of the items", "mean little", "Leakage between classes",
			"Leakage class by class", "Spectrum", "a rate, not a bound", "Neighbours suggest item 0 class 1",
		},
		"some labels": {"60 labelled", "not a proof", "Estimated error", "No label"},
		"two labels":  {"not a proof", "Too few pairs"},
		"no labels":   {"any task", "Guarantee against leakage", "Guarantee against dimensions"},
		"answers":     {"With 95% confidence", "300 pairs", "Leakage limit", "From the answers"},
		"vacuous":     {"Error bound vacuous"},
	}
	for name, c := range certificates(t) {
		t.Run(name, func(t *testing.T) {
			page := certificatePage(t, c)
			checkPrintable(t, page)
			checkSays(t, page, append(phrases[name], c.Advice, "What this does not say")...)
			if page != certificatePage(t, c) {
				t.Error("a second page differs")
			}
		})
	}
}

func TestEstimatesClaimNoProof(t *testing.T) {
	claim := regexp.MustCompile(`(?i).{0,40}\b(bound|proved|guarantee|certified)\b`)
	c := certificates(t)["some labels"]
	c.Advice = ""
	c.Notes = nil
	for _, vacuous := range []bool{false, true} {
		c.Vacuous = &vacuous
		found := claim.FindString(strings.ReplaceAll(text(certificatePage(t, c)), "not a bound", ""))
		if found != "" {
			t.Errorf("an estimate says %q", found)
		}
	}
}

func TestVerdictRoundsSafely(t *testing.T) {
	c := certificates(t)["all labels"]
	c.Bound = 0.12301
	c.Error = 0.02
	c.PlainError = 0.05
	c.Gap = 0.45699
	checkSays(t, certificatePage(t, c), "at most 12.4%", "Measured error 2.0%", "Gap 0.456")
	c.Vacuous = new(true)
	checkSays(t, certificatePage(t, c), "Error bound vacuous no better than the baseline Measured error 5.0%")
}

// setFigures overwrites every Figure that a value holds.
func setFigures(v reflect.Value, x float64) {
	switch {
	case v.Type() == reflect.TypeFor[eigenpair.Figure]():
		v.SetFloat(x)
	case v.Kind() == reflect.Pointer && !v.IsNil():
		setFigures(v.Elem(), x)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			setFigures(v.Index(i), x)
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			setFigures(v.Field(i), x)
		}
	}
}

func TestUnknownFiguresAreNotPrinted(t *testing.T) {
	for _, c := range certificates(t) {
		for _, x := range []float64{math.NaN(), math.Inf(1)} {
			setFigures(reflect.ValueOf(c), x)
			checkPrintable(t, certificatePage(t, c))
		}
	}
	checkPrintable(t, certificatePage(t, &eigenpair.Certificate{}))
}

func TestMatrixRowsAreShares(t *testing.T) {
	page := certificatePage(t, &eigenpair.Certificate{
		Classes: []eigenpair.ClassLeakage{{Class: "cat"}, {Class: "dog"}},
		Mixing:  [][]float64{{0.6, 0.15}, {0.15, 0.1}},
	})
	checkSays(t, page, "cat dog cat 80 20 dog 60 40")
}

func TestLargeCertificateMakesSmallPage(t *testing.T) {
	page := certificatePage(t, crowded(2000, longName))
	if len(page) >= 3e6 {
		t.Errorf("the page has %d bytes", len(page))
	}
	checkSays(t, page, "1,000,000 items", "sample of 2,000 items", "20 heaviest of 2,000 classes", "Other classes")
}

func TestSweepPage(t *testing.T) {
	s := tableSweep()
	s.Settings[0].Score = math.NaN()
	page := render(t, report.Sweep, s)
	checkPrintable(t, page)
	checkSays(t, page, "Use k = 128 with teleport 0 and 10 neighbours", "--neighbors 10", "Scores, 5 neighbours",
		"2 — 37.5% 30.5%")
	for part, want := range map[string]int{
		`class="plot"`:                    2,
		"<polyline":                       6,
		`<mark title="Recommended">90.2%`: 1,
		"<mark":                           1,
	} {
		got := strings.Count(page, part)
		if got != want {
			t.Errorf("the page has %s %d times, want %d", part, got, want)
		}
	}
	checkPrintable(t, render(t, report.Sweep, &eigenpair.SweepResult{}))
}

func TestWriteErrorIsReturned(t *testing.T) {
	reader, writer := io.Pipe()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	if err := report.Sweep(writer, tableSweep()); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got error %v", err)
	}
}
