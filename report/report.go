// Package report writes eigenpair's results as HTML pages.
//
// A page is one file that needs no network and no JavaScript, and reads well on a phone
// and in print. The same result always gives the same bytes. A page is made for sharing, so
// it names classes, but no item or group unless [Options] asks. Names appear as text,
// whatever they hold; long names and long lists are cut short, so a page stays under 3 MB
// at any number of items and classes.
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

// Options are the settings of a page. The zero value is the defaults.
type Options struct {
	// IDs shows ids: on the map, among the likely label errors and in the notes.
	IDs bool
	// Map, if not nil, is the model's. A certificate's page then takes its sample's places from it, and
	// otherwise lays the sample out by itself.
	Map *eigenpair.Map
}

// Certificate writes the page for a certificate, without ids: the verdict, then the evidence
// for it. It draws a map of c.Sample, which takes a fraction of a second.
func Certificate(w io.Writer, c *eigenpair.Certificate) error { return Options{}.Certificate(w, c) }

// Sweep writes the page for a sweep, without ids: the recommendation, then every setting's score.
func Sweep(w io.Writer, s *eigenpair.SweepResult) error { return Options{}.Sweep(w, s) }

// Certificate is the function [Certificate] with these options.
func (o Options) Certificate(w io.Writer, c *eigenpair.Certificate) error {
	places := placesOf(c.Sample, o.Map)
	if !o.IDs {
		c = withoutIDs(c)
	}
	page := certificatePage{c, o.IDs, places}
	if c.Training != nil {
		return write(w, "encoder.html", encoderPage{page})
	}
	return write(w, "certificate.html", page)
}

// Sweep is the function [Sweep] with these options.
func (o Options) Sweep(w io.Writer, s *eigenpair.SweepResult) error {
	shown := *s
	if !o.IDs {
		shown.Notes = redactAll(s.Notes, nil)
	}
	return write(w, "sweep.html", sweepPage{&shown})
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
