package cli

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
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
	captionFlag
	dataFlags
}

func (similarCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":  "A model file.",
		"id":     "The ids to look up. Put -- before one that starts with a dash.",
		"count":  "Neighbors for each id (default: 10).",
		"all":    "Look up every id; needs -o. On a large model it is approximate, and prints its recall.",
		"output": "Write id,rank,neighbor,score as CSV.",
	}
}

func (similarCommand) Help() string {
	return examples(
		"eigenpair similar shop.model flour -n 5",
		"eigenpair similar shop.model 85123A --data products.csv",
		"eigenpair similar shop.model --all -o related.csv",
	)
}

func (s *similarCommand) Run(c *console) error {
	if s.All == (len(s.IDs) > 0) || s.All && s.Output == "" {
		return usage("give either ids, or --all with -o FILE")
	}
	options := eigenpair.SimilarOptions{On: s.On, Seed: c.Seed, Progress: c.progress}
	if err := positive("-n", s.N, &options.N); err != nil {
		return err
	}
	if s.Data == "" {
		if err := s.refuseUnread(); err != nil {
			return err
		}
	}
	model, err := s.load(s.Model)
	if err != nil {
		return err
	}
	captions, err := s.captions(c, model, s.On, s.dataFlags)
	if err != nil {
		return err
	}
	found := &eigenpair.AllNeighbors{Recall: eigenpair.Figure(math.NaN())}
	if s.All {
		found, err = model.SimilarAll(c.ctx, options)
	} else {
		found.Lists, err = model.Similar(c.ctx, s.IDs, options)
	}
	if err != nil {
		return err
	}
	s.noteTies(c, model.Info())
	if s.Output != "" {
		return s.write(c, found, captions)
	}
	return c.show(reply.NewSimilar(found.Lists, captions.Line), func(p *page) {
		for _, list := range found.Lists {
			p.line("%s", strings.Join(captioned(list.ID, captions), "  "))
			for _, neighbor := range list.Neighbors {
				p.scoredRow(neighbor.Score, captioned(neighbor.ID, captions)...)
			}
		}
	})
}

// captioned returns an id and, if it has one, its caption.
func captioned(id string, captions *dataset.Captions) []string {
	if caption := captions.Line(id); caption != "" {
		return []string{id, brief(caption)}
	}
	return []string{id}
}

func (p *page) scoredRow(score float32, texts ...string) {
	cells := []any{fmt.Sprintf("%.3f", score)}
	for _, text := range texts {
		cells = append(cells, text)
	}
	p.row(cells...)
}

// noteTies warns of a model that has no graph to compare by, and at most one column beside the constant.
// Its cosines are only signs.
func (s *similarCommand) noteTies(c *console, info eigenpair.Info) {
	ofWords := info.Kind == eigenpair.KindText && s.On == eigenpair.SideItems
	if info.K <= 2 && info.Items > info.K && (info.Training != nil || info.Noise != nil || ofWords) {
		c.note(fmt.Sprintf("with k = %d the scores tie for lack of columns, and their order means nothing: "+
			"make the model again with a larger -k", info.K))
	}
}

// writeRanked writes the rows of lists: an id, a rank, another id and a score. With captions, that
// of the other id follows.
func (c *console) writeRanked(
	path string, columns []string, captions *dataset.Captions, lists func(add func(string, int, string, float32)),
) error {
	if captions != nil {
		columns = withCaption(columns)
	}
	return c.writeTable(path, columns, func(w *sheet.Writer) {
		lists(func(id string, rank int, other string, score float32) {
			row := []string{id, strconv.Itoa(rank), other, cell(score), captions.Line(other)}
			w.Row(row[:len(columns)]...)
		})
	})
}

func withCaption(columns []string) []string { return slices.Concat(columns, []string{"caption"}) }

func (s *similarCommand) write(c *console, found *eigenpair.AllNeighbors, captions *dataset.Captions) error {
	err := c.writeRanked(s.Output, neighborColumns, captions, func(add func(string, int, string, float32)) {
		for _, list := range found.Lists {
			for i, neighbor := range list.Neighbors {
				add(list.ID, i+1, neighbor.ID, neighbor.Score)
			}
		}
	})
	if err != nil {
		return err
	}
	result := &reply.SimilarFile{IDs: len(found.Lists), Output: s.Output, Recall: 1, Exact: !found.Recall.Known()}
	if !result.Exact {
		result.Recall = float64(found.Recall)
	}
	return c.show(result, func(p *page) {
		p.line("Wrote the neighbors of %s to %s.", words.Counted(len(found.Lists), "ids"), s.Output)
		switch {
		case !result.Exact:
			p.line("The search was approximate: its recall of the true neighbors is %s, on a sample.",
				percent(found.Recall))
		case s.All:
			p.line("The search was exact, so its recall is 100%%.")
		}
	})
}
