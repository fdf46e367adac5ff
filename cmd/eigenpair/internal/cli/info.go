package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/words"
)

type infoCommand struct {
	Model string `arg:"" predictor:"file" file:"in"`
}

func (infoCommand) flagHelp() flagHelp {
	return flagHelp{
		"model": "A model file.",
	}
}

func (infoCommand) Help() string {
	return examples("eigenpair info papers.model")
}

func (i *infoCommand) Run(c *console) error {
	model, err := eigenpair.Load(i.Model)
	if err != nil {
		return err
	}
	info := model.Info()
	return c.show(reply.Info(&info), func(p *page) { describeInfo(p, info, model.Columns()) })
}

func describeInfo(p *page, info eigenpair.Info, columns []eigenpair.Column) {
	options := embedFlags
	if info.Training == nil {
		describeModel(p, info)
	} else {
		describeTraining(p, info)
		options = trainFlags
	}
	p.line("")
	p.row("options", fmt.Sprintf("%s --seed %d", options(info), info.Seed))
	if info.ForApply {
		p.row("for apply", "holds no rows, groups or graph")
	}
	if info.Pairs > 0 && !info.ForApply {
		p.row("graph", fmt.Sprintf("stored with its weights, which sum to %g", info.TotalWeight))
	}
	if columns != nil && !info.ForApply {
		scaled := onlyIf(info.Standardize, ", which are standardized")
		p.row("table", "stored with its "+words.Counted(len(columns), "columns")+scaled)
	}
	probe := info.Probe
	if probe != nil {
		smoothed := onlyIf(probe.Smoothed, ", smoothed along the pairs")
		smoothed += onlyIf(probe.Features, ", also from their own features")
		p.row("probe", fmt.Sprintf("labels %s with %d classes%s", probe.On, len(probe.Classes), smoothed))
		if g := probe.Guarantee; g != nil {
			p.row("guarantee", guaranteeFlagsOf(g))
		}
		if probe.Layer != "" {
			p.row("", fmt.Sprintf("--layer %s --ensemble %d", probe.Layer, probe.Ensemble))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(info.Tags)) {
		p.row("tag", key+"="+info.Tags[key])
	}
	for _, note := range info.Notes {
		p.row("note", note)
	}
}

// embedFlags returns the flags that made an embedded model.
func embedFlags(info eigenpair.Info) string {
	input := "--as " + string(info.Kind)
	if info.Noise != nil {
		input = fmt.Sprintf("--as table --noise %g --views %d", info.Noise.Sigma, info.Noise.Views)
	}
	return fmt.Sprintf("%s -k %d --teleport %g --tolerance %g", input, info.K, info.Teleport, info.Tolerance)
}

// trainFlags returns the flags that made a trained model.
func trainFlags(info eigenpair.Info) string {
	t := info.Training
	flags := fmt.Sprintf("--encoder %s -k %d --epochs %d --batch %d", t.Encoder, info.K, t.Epochs, t.Batch)
	flags += fmt.Sprintf(" --learning-rate %g --clip %g", t.LearningRate, t.Clip)
	flags += fmt.Sprintf(" --augment %s --precision %s", t.Augment, t.Precision)
	if info.Pairs > 0 {
		flags += fmt.Sprintf(" --teleport %g", info.Teleport)
	}
	if !t.Finished {
		flags += fmt.Sprintf(" --max-steps %d", t.Steps)
	}
	return flags
}

func describeModel(p *page, info eigenpair.Info) {
	p.line("%s, as vectors of %s.", inputOf(info), words.Counted(info.K, "columns"))
	p.row("components", info.Components, "parts that no pair connects, before teleport")
	if info.K > 1 {
		p.row("eigenvalues", eigenvalueRange(info), "how well the second and the last column agree across a pair")
		p.row("residual", fmt.Sprintf("%.1e", info.MaxResidual),
			"how far the worst column is from an exact eigenvector")
	}
	p.row("loss", number(info.Loss), "the spectral contrastive loss, which these vectors minimise")
	describeNoise(p, info.Noise)
	describeFeatures(p, info)
	p.figure("recall", info.Recall, percent, "true nearest rows that the approximate search found, on a sample")
	if info.Timed {
		p.row("times", "kept", "recommend may let recent entries count for more")
	}
	if r := info.Recommender; r != nil {
		p.row("recommend", "tuned", "with "+words.Counted(r.Rank, "eigenvectors")+"; --json has the settings")
	}
	if info.AlignedOn > 0 {
		p.row("aligned on", words.Counted(info.AlignedOn, "ids"), "shared with the earlier model")
	}
}

// inputOf says what was embedded.
func inputOf(info eigenpair.Info) string {
	switch {
	case info.Noise != nil:
		rows := words.Counted(info.Groups, "rows")
		if info.Noise.Shape != nil {
			rows = words.Counted(info.Groups, "images") + " of " + info.Noise.Shape.String()
		}
		return rows + ", each with " + words.Counted(info.Noise.Views, "noisy views")
	case info.Kind == eigenpair.KindTable:
		return fmt.Sprintf("%s, each paired with its %d nearest", words.Counted(info.Items, "rows"), info.Neighbors)
	case info.Kind == eigenpair.KindCounts:
		return words.Counted(info.Groups, "sparse rows") + ", each a group of its counts of " +
			words.Counted(info.Items, "features")
	case info.Groups > 0:
		return words.Counted(info.Items, "items") + " in " + words.Counted(info.Groups, "groups")
	}
	return words.Counted(info.Items, "items") + " in " + words.Counted(info.Pairs, "pairs")
}

// eigenvalueRange leaves out the first, which is always 1.
func eigenvalueRange(info eigenpair.Info) string {
	return number(info.Eigenvalues[1]) + " to " + number(info.Eigenvalues[info.K-1])
}
