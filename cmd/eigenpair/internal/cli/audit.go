package cli

import (
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
	"github.com/eigenpair/eigenpair/internal/words"
)

type auditCommand struct {
	Vectors  string   `arg:"" predictor:"file" file:"in"`
	Pairs    string   `arg:"" optional:"" predictor:"file" file:"in"`
	Labels   string   `arg:"" optional:"" predictor:"file" file:"in"`
	Views    bool     `xor:"graph"`
	Teleport *float64 `xor:"graph" placeholder:"P"`
	layerFlag
	dataFlags
	labelFlags
}

func (auditCommand) flagHelp() flagHelp {
	return flagHelp{
		"vectors": "CSV, npy, Parquet or word2vec text, or one of our models.",
		"pairs":   "The pairs or, with --views, the second view's vectors.",
		"labels":  "Labels add a probe and a certificate.",
		"views": "The first two files are an encoder's outputs on two views of each datum, row by row. A trained " +
			"model stands for both.",
		"teleport": "Teleport of the graph to judge on (default: 0.1).",
	}
}

func (auditCommand) Help() string {
	return examples(
		"eigenpair audit node2vec.vec citations.tsv topics.csv",
		"eigenpair audit --views first.npy second.npy labels.npy",
		"eigenpair audit --views photos.model photos",
	)
}

func (a *auditCommand) Run(c *console) error {
	result, err := a.audit(c)
	if err != nil {
		return err
	}
	c.notes(result.Notes...)
	if result.Certificate != nil {
		c.notes(result.Certificate.Notes...)
	} else if result.Probe != nil {
		c.notes(result.Probe.Notes...)
	}
	return c.show(result, func(p *page) { describeAudit(p, result) })
}

func (a *auditCommand) audit(c *console) (*eigenpair.AuditResult, error) {
	options := eigenpair.AuditOptions{Teleport: a.Teleport, Seed: c.Seed, Progress: c.progress}
	secondHoldsLabels := a.Views && a.Labels == "" && !tensorfile.Begins(a.Pairs)
	if tensorfile.Begins(a.Vectors) && (a.Pairs == "" || secondHoldsLabels) {
		return a.auditOwnViews(c, options)
	}
	if a.Pairs == "" {
		return nil, usage("name the pairs after the vectors or, with --views, the second view's vectors")
	}
	// The flags for reading are for the first of these that is read: the pairs, the views, the labels.
	forVectors, forLabels := a.forOtherFiles(), a.forOtherFiles()
	switch {
	case !a.Views:
	case !tensorfile.Begins(a.Vectors) || !tensorfile.Begins(a.Pairs):
		forVectors = a.dataFlags
	case a.Labels != "":
		forLabels = a.dataFlags
	case a.refuseUnread() != nil:
		return nil, a.refuseUnread()
	}
	labels, err := a.labels(c, a.Labels, forLabels)
	if err != nil {
		return nil, err
	}
	vectors, err := a.readVectors(c, a.Vectors, forVectors)
	if err != nil {
		return nil, err
	}
	if a.Views {
		second, err := a.readVectors(c, a.Pairs, forVectors)
		if err != nil {
			return nil, err
		}
		return eigenpair.AuditViews(c.ctx, vectors, second, labels, options)
	}
	pairs, err := dataset.ReadPairs(c.ctx, a.Pairs, a.options(c))
	if err != nil {
		return nil, err
	}
	return eigenpair.Audit(c.ctx, vectors, pairs, labels, options)
}

// auditOwnViews takes both views from a trained model, so that the second file holds the labels.
func (a *auditCommand) auditOwnViews(c *console, options eigenpair.AuditOptions) (*eigenpair.AuditResult, error) {
	if err := a.refuseUnread(); err != nil && a.Pairs == "" {
		return nil, err
	}
	model, err := a.load(a.Vectors)
	if err != nil {
		return nil, err
	}
	first, second, err := model.Views()
	if err != nil {
		return nil, err
	}
	labels, err := a.labels(c, a.Pairs, a.dataFlags)
	if err != nil {
		return nil, err
	}
	return eigenpair.AuditViews(c.ctx, first, second, labels, options)
}

func (a *auditCommand) readVectors(c *console, path string, reading dataFlags) (*eigenpair.Vectors, error) {
	if !tensorfile.Begins(path) {
		if a.Layer != "" {
			return nil, usage("only a model from train has layers: leave out --layer")
		}
		return dataset.ReadVectors(c.ctx, path, reading.options(c))
	}
	model, err := a.load(path)
	if err != nil {
		return nil, err
	}
	if model.Info().Noise != nil { // whose items are views, which no pairs name
		return model.Export(eigenpair.ExportOptions{})
	}
	return model.Export(eigenpair.ExportOptions{On: eigenpair.SideItems})
}

func describeAudit(p *page, r *eigenpair.AuditResult) {
	p.line("%s of %s.", words.Counted(r.Items, "vectors"), words.Counted(r.K, "columns"))
	p.row("loss", number(r.Loss), "after the best linear map; lower is better")
	if r.OptimalLoss.Known() {
		relative := percent(-r.ExcessLoss / r.OptimalLoss)
		p.row("optimal loss", number(r.OptimalLoss), "so the excess is "+number(r.ExcessLoss)+", or "+relative+" of it")
		median := tenths(r.Angles[len(r.Angles)/2]) + "°"
		widest := tenths(slices.Max(r.Angles)) + "°"
		p.row("angles", median, "median, from the top eigenvectors; the widest is "+widest)
	}
	p.row("effective rank", tenths(r.EffectiveRank), "columns in real use; 1 is a collapse")
	p.line("")
	if r.Eigenvalues == nil {
		p.row("direction", "Ritz value (an estimate)")
	} else {
		p.row("direction", "Ritz value", "eigenvalue")
	}
	for i := 2; i/2 < len(r.RitzValues); i *= 2 {
		at := min(i, len(r.RitzValues)) - 1
		cells := []any{at + 1, number(r.RitzValues[at])}
		if at < len(r.Eigenvalues) {
			cells = append(cells, number(r.Eigenvalues[at]))
		}
		p.row(cells...)
	}
	if r.Probe != nil {
		p.line("")
		describeProbe(p, r.Probe, "")
	}
	if r.Certificate != nil {
		p.line("")
		describeCertificate(p, r.Certificate)
		p.line("")
		p.paragraph(r.Certificate.Advice)
	}
}
