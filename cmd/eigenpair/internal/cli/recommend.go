package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/words"
)

type recommendCommand struct {
	Model  string   `arg:"" predictor:"file" file:"in"`
	IDs    []string `arg:"" name:"id" optional:"" sep:"none"`
	N      *int     `short:"n" name:"count" placeholder:"N"`
	All    bool
	Items  []string `placeholder:"ITEM"`
	Output string   `short:"o" placeholder:"FILE" predictor:"file" file:"table"`
}

func (recommendCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":  "A model of groups, baskets or pairs.",
		"id":     "The users or other groups; in a model of pairs, the items. Put -- before one that starts with a dash.",
		"count":  "Items in each list (default: 10).",
		"all":    "Make a list for every id; needs -o.",
		"items":  "Make a list for a new group that has these items.",
		"output": "Write id,rank,item,score as CSV.",
	}
}

func (recommendCommand) Help() string {
	return examples(
		"eigenpair recommend shop.model ann -n 5",
		"eigenpair recommend shop.model --items flour,sugar",
		"eigenpair recommend shop.model --all -o lists.csv",
	)
}

func (r *recommendCommand) Run(c *console) error {
	if (r.All || r.Items != nil) == (len(r.IDs) > 0) || r.All && (r.Output == "" || r.Items != nil) {
		return usage("give either ids, or --items, or --all with -o FILE")
	}
	options := eigenpair.RecommendOptions{WithoutBecause: r.Output != "", Progress: c.progress}
	if err := positive("-n", r.N, &options.N); err != nil {
		return err
	}
	model, err := eigenpair.Load(r.Model)
	if err != nil {
		return err
	}
	var result *eigenpair.Recommendations
	if r.Items != nil {
		result, err = model.RecommendFor(c.ctx, r.Items, options)
	} else {
		result, err = model.Recommend(c.ctx, r.IDs, options)
	}
	if err != nil {
		return err
	}
	c.notes(result.Notes...)
	if r.Output != "" {
		return r.write(c, result.Lists)
	}
	return c.show(result, func(p *page) {
		for _, list := range result.Lists {
			p.line("%s", list.ID)
			for _, item := range list.Items {
				p.row(fmt.Sprintf("%.3f", item.Score), item.ID, strings.Join(item.Because, ", "))
			}
		}
	})
}

func (r *recommendCommand) write(c *console, lists []eigenpair.Recommendation) error {
	err := c.writeTable(r.Output, recommendationColumns, func(w *sheet.Writer) {
		for _, list := range lists {
			for i, item := range list.Items {
				w.Row(list.ID, strconv.Itoa(i+1), item.ID, cell(item.Score))
			}
		}
	})
	if err != nil {
		return err
	}
	return c.show(&reply.SimilarFile{IDs: len(lists), Output: r.Output}, func(p *page) {
		p.line("Wrote lists for %s to %s.", words.Counted(len(lists), "ids"), r.Output)
	})
}
