// Package report writes eigenpair's results as self-contained HTML pages.
package report

import (
	"html/template"
	"io"

	"github.com/eigenpair/eigenpair"
)

var page = template.Must(template.New("").Parse("<!doctype html>\n<title>eigenpair</title>\n<p>{{.}}</p>\n"))

// Certificate writes the page for a certificate.
func Certificate(w io.Writer, c *eigenpair.Certificate) error { return page.Execute(w, c.Advice) }

// Sweep writes the page for a sweep.
func Sweep(w io.Writer, s *eigenpair.SweepResult) error { return page.Execute(w, s.Recommended) }
