package main

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestQuickSizes(t *testing.T) {
	for _, e := range experiments {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			var output bytes.Buffer
			folder := t.TempDir()
			code := run([]string{"-quick", e.name, "-o", folder}, &output, &output)
			if code != 0 || strings.Count(output.String(), "holds") < 3 {
				t.Fatalf("exit code %d:\n%s", code, &output)
			}
			for extension, want := range map[string]string{".html": "<polyline", ".csv": ","} {
				file, err := os.ReadFile(filepath.Join(folder, e.name+extension))
				if err != nil || !bytes.Contains(file, []byte(want)) {
					t.Errorf("the %s file lacks %q (%v)", extension, want, err)
				}
			}
		})
	}
}

func TestFailuresAreReported(t *testing.T) {
	defer func(all []experiment) { experiments = all }(experiments)
	experiments = []experiment{
		{"false", "", func(l *lab) { l.claim("too large", atMost(1), 0.5, 2) }},
		{"nan", "", func(l *lab) { l.claim("unknown", atLeast(0), 1, math.NaN()) }},
		{"empty", "", func(l *lab) { l.claim("unmeasured", atLeast(0)) }},
		{"broken", "", func(*lab) { must(0, errors.New("no luck")) }},
	}
	folder := t.TempDir()
	for name, want := range map[string]int{"false": 1, "nan": 1, "empty": 1, "broken": 1, "absent": 2, "-h": 0} {
		if code := run([]string{"-o", folder, name}, io.Discard, io.Discard); code != want {
			t.Errorf("%s: exit code %d, want %d", name, code, want)
		}
	}
	page, err := os.ReadFile(filepath.Join(folder, "false.html"))
	if err != nil || !bytes.Contains(page, []byte(">FAILS<")) {
		t.Errorf("a failed claim is not published (%v)", err)
	}
}

func TestAFindingIsPrintedAndFailsOnlyIfItIsNoNumber(t *testing.T) {
	var output strings.Builder
	err := (&lab{Name: "finding"}).conduct(func(l *lab) { l.find("the excess", 0.18) }, t.TempDir(), &output)
	if err != nil || !strings.Contains(output.String(), "found  the excess  0.18") {
		t.Errorf("got %v after\n%s", err, &output)
	}
	err = (&lab{Name: "nan"}).conduct(func(l *lab) { l.find("the excess", math.NaN()) }, t.TempDir(), io.Discard)
	if err == nil {
		t.Error("NaN passed as a finding")
	}
}

// The logarithms are (0, 0), (1, 1), (2, 1) and (3, 3). The slope is 0.9 with a variance of
// 0.07, and Student's t at two degrees of freedom is 4.3027.
func TestSlope(t *testing.T) {
	var c curve
	for x, y := range []float64{0, 1, 1, 3} {
		c.add(math.Exp(float64(x)), math.Exp(y))
	}
	if slope, margin := c.slope(); !(math.Abs(slope-0.9) < 1e-12 && math.Abs(margin-4.3027*math.Sqrt(0.07)) < 1e-4) {
		t.Errorf("got %g ± %g", slope, margin)
	}
}
