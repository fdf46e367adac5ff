package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/report"
)

// patients returns a certificate with ids in every place that can hold one.
func patients(first, second string) *eigenpair.Certificate {
	ids := []string{"ann@x.org", `"bob", jr@x.org`, "7"}
	return &eigenpair.Certificate{
		Evidence: eigenpair.AllLabels,
		Advice:   fmt.Sprintf("Look at %q, and at the class %q.", ids[0], first),
		Notes:    []string{fmt.Sprintf("the model lacks 9 of the labelled ids: %q, %q, …", ids[1], "eve@x.org")},
		Classes:  []eigenpair.ClassLeakage{{Class: first, MostlyTo: second}, {Class: second, MostlyTo: first}},
		Mixing:   [][]float64{{0.4, 0.1}, {0.1, 0.4}},
		Suspects: []eigenpair.Suspect{{ID: "cy@x.org", Label: first, Suggested: second}},
		Sample:   &eigenpair.Vectors{IDs: ids, K: 1, Values: []float32{1, 2, 3}, Labels: []string{first, second, ""}},
	}
}

func TestAPageNamesNoIDUnlessAsked(t *testing.T) {
	for _, c := range []struct{ first, second, says string }{
		{"flu", "gout", `Look at (not shown), and at the class "flu"`},
		{"7", "8", `at the class "7"`},
		{"ann@x.org", "dee@x.org", "class 1 class 2 class 1 80 20"},
	} {
		certificate := patients(c.first, c.second)
		page := render(t, report.Certificate, certificate)
		checkSays(t, page, c.says, "labelled ids: (not shown)")
		certificate.Training = &eigenpair.Training{}
		page += render(t, report.Certificate, certificate)
		page += render(t, report.Sweep, &eigenpair.SweepResult{Notes: certificate.Notes})
		if strings.Contains(page, "x.org") {
			t.Errorf("with the classes %q and %q, a page has an id", c.first, c.second)
		}
		certificate.Training = nil
		checkSays(t, certificatePage(t, certificate), "ann@x.org: "+c.first, "cy@x.org", "eve@x.org")
	}
}
