package cli

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/words"
	"github.com/eigenpair/eigenpair/report"
)

type clusterCommand struct {
	Model  string `arg:"" predictor:"file" file:"in"`
	N      *int   `short:"n" name:"count" placeholder:"N"`
	Output string `short:"o" placeholder:"FILE" predictor:"file" file:"table"`
	Report string `placeholder:"FILE.html" predictor:"file" file:"report"`
	Save   string `placeholder:"MODEL" predictor:"file" file:"model" updates:"model"`
	captionFlag
	sideFlag
	layerFlag
	dataFlags
}

func (clusterCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":  "A model file.",
		"count":  "The number of clusters (default: chosen from the data).",
		"output": "Write id,cluster,conductance as CSV.",
		"report": "Write a page with the map and the clusters. It shows examples from the data.",
		"save":   "Save a model with which apply labels new things by their cluster.",
	}
}

func (clusterCommand) Help() string {
	return examples(
		"eigenpair cluster sms.model --data sms.csv --report clusters.html",
		"eigenpair cluster papers.model -n 7 -o clusters.csv",
	)
}

func (k *clusterCommand) Run(c *console) error {
	n := 0
	if err := positive("-n", k.N, &n); err != nil {
		return err
	}
	if k.Data == "" {
		if err := k.refuseUnread(); err != nil {
			return err
		}
	}
	model, err := k.load(k.Model)
	if err != nil {
		return err
	}
	if err := k.refuseLostClassifier(); err != nil {
		return err
	}
	captions, err := k.captions(c, model, k.On, k.dataFlags)
	if err != nil {
		return err
	}
	result, err := model.Cluster(c.ctx, n, eigenpair.ClusterOptions{On: k.On, Seed: c.Seed, Progress: c.progress})
	if err != nil {
		return err
	}
	c.notes(result.Notes...)
	reply.Respell(result, c.spell)
	// Saving comes first, since it alone can still be refused.
	if err := k.save(c, model, result); err != nil {
		return err
	}
	if err := k.writeReport(c, model, result, captions); err != nil {
		return err
	}
	if err := k.writeParts(c, result); err != nil {
		return err
	}
	return c.show(reply.NewClusters(result, captions.Line), func(p *page) {
		describeClusters(p, result, captions)
		for _, path := range []string{k.Output, k.Report, k.Save} {
			if path != "" {
				p.line("Wrote %s.", path)
			}
		}
	})
}

// refuseLostClassifier keeps clusters from replacing, on disk, a classifier that may have cost labels.
func (k *clusterCommand) refuseLostClassifier() error {
	if earlierMetadata(k.Save)["probe"] == "" {
		return nil
	}
	return usage("%s has a classifier, which the clusters would replace: give --save another name, or remove the file",
		k.Save)
}

func (k *clusterCommand) save(c *console, model *eigenpair.Model, result *eigenpair.Clustering) error {
	if k.Save == "" {
		return nil
	}
	learned, err := model.WithClusters(c.ctx, result, c.progress)
	if err != nil {
		return err
	}
	return learned.Save(k.Save)
}

func (k *clusterCommand) writeReport(
	c *console, model *eigenpair.Model, result *eigenpair.Clustering, captions *dataset.Captions,
) error {
	if k.Report == "" {
		return nil
	}
	places, err := model.Map(c.ctx, eigenpair.MapOptions{On: k.On, Seed: c.Seed, Progress: c.progress})
	if err != nil {
		return err
	}
	return atomicfile.Write(k.Report, func(w io.Writer) error {
		return report.Clusters(w, result, places, captions.Line)
	})
}

func (k *clusterCommand) writeParts(c *console, result *eigenpair.Clustering) error {
	if k.Output == "" {
		return nil
	}
	return c.writeTable(k.Output, clusterColumns, func(w *sheet.Writer) {
		for i, id := range result.IDs {
			w.Row(id, strconv.Itoa(result.Of[i]), cell(result.Clusters[result.Of[i]].Conductance))
		}
	})
}

func describeClusters(p *page, result *eigenpair.Clustering, captions *dataset.Captions) {
	count := len(result.Clusters)
	p.paragraph(words.Counted(count, "clusters") + " of " + words.Counted(len(result.IDs), result.Things()) + ". " +
		result.Choice.Sentence())
	captioned := func(ids []string) (texts []string) {
		for _, id := range ids {
			texts = append(texts, cmp.Or(captions.Line(id), id))
		}
		return texts
	}
	headings := map[eigenpair.MarkKind]string{eigenpair.MarkMembers: "best connected", "": "most typical"}
	p.row("cluster", "size", "pairs inside", cmp.Or(headings[result.MarkedBy], "marked by"))
	for i, cluster := range result.Clusters[:min(count, shownClasses)] {
		row := func(texts []string) { p.row(i, words.Count(cluster.Size), percent(cluster.Cohesion), briefList(texts)) }
		switch result.MarkedBy {
		case eigenpair.MarkMembers:
			row(captioned(cluster.Marks))
		case "":
			row(captioned(cluster.Examples))
		default:
			row(cluster.Marks)
			if captions != nil {
				p.row("", "", "", brief("e.g. "+captioned(cluster.Examples)[0]))
			}
		}
	}
	p.rest(count - shownClasses)
}

// briefList joins as many of the first texts as fit on the screen.
func briefList(texts []string) string {
	const width = 64
	for len(texts) > 1 && len([]rune(strings.Join(texts, ", "))) > width {
		texts = texts[:len(texts)-1]
	}
	return brief(strings.Join(texts, ", "))
}
