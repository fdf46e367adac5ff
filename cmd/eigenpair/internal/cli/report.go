package cli

import (
	"io"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/report"
)

// reportFlags are for the commands that can write a page.
type reportFlags struct {
	Report    string `placeholder:"FILE.html" predictor:"file" file:"report"`
	ReportIDs bool   `name:"report-ids"`

	places *eigenpair.Map // for a certificate's page; may be nil
}

func (f reportFlags) checkReport() error {
	if f.ReportIDs && f.Report == "" {
		return usage("--report-ids applies only to --report")
	}
	return nil
}

// drawMap makes the model's map for a certificate's page. Of a large or sharded model, the page lays out a sample.
func (f *reportFlags) drawMap(c *console, model *eigenpair.Model, certificate *eigenpair.Certificate) (err error) {
	const mostMapped = 50_000
	if f.Report != "" && c.world == nil && certificate.Size <= mostMapped {
		f.places, err = model.Map(c.ctx, eigenpair.MapOptions{On: certificate.On, Seed: c.Seed, Progress: c.progress})
	}
	return err
}

// writeReport writes the page of a result, if one was asked for.
func writeReport[T any](c *console, f reportFlags, page func(report.Options, io.Writer, *T) error, result *T) error {
	if f.Report == "" {
		return nil
	}
	reply.Respell(result, c.spell)
	options := report.Options{IDs: f.ReportIDs, Map: f.places}
	return atomicfile.Write(f.Report, func(w io.Writer) error { return page(options, w, result) })
}
