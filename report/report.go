// Package report writes eigenpair's results as HTML pages.
//
// A page is one file that needs no network and no JavaScript, and reads well on a phone
// and in print. The same result always gives the same bytes. Ids and class names appear
// as text, whatever they hold; long names and long lists are cut short, so a page stays
// under 3 MB at any number of items and classes.
package report

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"
	"sync"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/chart"
)

// Certificate writes the page for a certificate: the verdict, then the evidence for it.
// It draws a map of c.Sample, which takes a fraction of a second.
func Certificate(w io.Writer, c *eigenpair.Certificate) error {
	if c.Training != nil {
		return write(w, "encoder.html", encoderPage{certificatePage{c}})
	}
	return write(w, "certificate.html", certificatePage{c})
}

// Sweep writes the page for a sweep: the recommendation, then every setting's score.
func Sweep(w io.Writer, s *eigenpair.SweepResult) error {
	return write(w, "sweep.html", sweepPage{s})
}

//go:embed templates
var templateFiles embed.FS

// templates parses on first use, so that a program which writes no report pays nothing.
var templates = sync.OnceValue(func() *template.Template {
	charts := template.Must(template.New("").Funcs(formats).ParseFS(chart.Templates, "*"))
	return template.Must(charts.ParseFS(templateFiles, "templates/*"))
})

// write sends a whole page to w, or nothing if the page cannot be made.
func write(w io.Writer, name string, page any) error {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name, page); err != nil {
		return fmt.Errorf("making the report: %w", err)
	}
	_, err := html.WriteTo(w)
	return err
}
