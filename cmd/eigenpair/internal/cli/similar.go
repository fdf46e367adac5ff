package cli

import (
	"fmt"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/words"
)

type similarCommand struct {
	Model  string   `arg:"" predictor:"file" file:"in"`
	IDs    []string `arg:"" name:"id" optional:"" sep:"none"`
	N      *int     `short:"n" name:"count" placeholder:"N"`
	All    bool
	Output string `short:"o" placeholder:"FILE" predictor:"file" file:"table"`
	sideFlag
	layerFlag
}

func (similarCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":  "A model file.",
		"id":     "The ids to look up. Put -- before one that starts with a dash.",
		"count":  "Neighbors for each id (default: 10).",
		"all":    "Look up every id; needs -o.",
		"output": "Write id,rank,neighbor,score as CSV.",
	}
}

func (similarCommand) Help() string {
	return examples(
		"eigenpair similar shop.model flour -n 5",
		"eigenpair similar shop.model --all -o related.csv",
	)
}

func (s *similarCommand) Run(c *console) error {
	if s.All == (len(s.IDs) > 0) || s.All && s.Output == "" {
		return usage("give either ids, or --all with -o FILE")
	}
	options := eigenpair.SimilarOptions{On: s.On, Progress: c.progress}
	if err := positive("-n", s.N, &options.N); err != nil {
		return err
	}
	model, err := s.load(s.Model)
	if err != nil {
		return err
	}
	lists, err := model.Similar(c.ctx, s.IDs, options)
	if err != nil {
		return err
	}
	noteTies(c, model.Info())
	if s.Output != "" {
		return s.write(c, lists)
	}
	return c.show(&reply.Similar{Lists: lists}, func(p *page) {
		for _, list := range lists {
			p.line("%s", list.ID)
			for _, neighbor := range list.Neighbors {
				p.row(fmt.Sprintf("%.3f", neighbor.Score), neighbor.ID)
			}
		}
	})
}

// noteTies warns of a model with at most one column beside the constant, in which a cosine is only a sign.
func noteTies(c *console, info eigenpair.Info) {
	if info.K <= 2 && info.Items > info.K {
		c.note(fmt.Sprintf("with k = %d the scores tie for lack of columns, and their order means nothing: "+
			"make the model again with a larger -k", info.K))
	}
}

func (s *similarCommand) write(c *console, lists []eigenpair.Neighbors) error {
	err := c.writeTable(s.Output, neighborColumns, func(w *sheet.Writer) {
		for _, list := range lists {
			for i, neighbor := range list.Neighbors {
				w.Row(list.ID, strconv.Itoa(i+1), neighbor.ID, cell(neighbor.Score))
			}
		}
	})
	if err != nil {
		return err
	}
	return c.show(&reply.SimilarFile{IDs: len(lists), Output: s.Output}, func(p *page) {
		p.line("Wrote the neighbors of %s to %s.", words.Counted(len(lists), "ids"), s.Output)
	})
}
