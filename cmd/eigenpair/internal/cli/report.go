package cli

import (
	"io"

	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/report"
)

// reportFlags are for the commands that can write a page.
type reportFlags struct {
	Report    string `placeholder:"FILE.html" predictor:"file" file:"report"`
	ReportIDs bool   `name:"report-ids"`
}

func (f reportFlags) checkReport() error {
	if f.ReportIDs && f.Report == "" {
		return usage("--report-ids applies only to --report")
	}
	return nil
}

// writeReport writes the page of a result, if one was asked for.
func writeReport[T any](c *console, f reportFlags, page func(report.Options, io.Writer, *T) error, result *T) error {
	if f.Report == "" {
		return nil
	}
	reply.Respell(result, c.spell)
	options := report.Options{IDs: f.ReportIDs}
	return atomicfile.Write(f.Report, func(w io.Writer) error { return page(options, w, result) })
}
