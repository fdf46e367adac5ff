package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/words"
)

type recommendCommand struct {
	Model  string   `arg:"" predictor:"file" file:"in"`
	IDs    []string `arg:"" name:"id" optional:"" sep:"none"`
	N      *int     `short:"n" name:"count" placeholder:"N"`
	All    bool
	Items  []string `placeholder:"ITEM"`
	Pairs  string   `placeholder:"FILE" predictor:"file" file:"in"`
	Test   string   `placeholder:"FILE" predictor:"file" file:"in"`
	Only   string   `placeholder:"FILE" predictor:"file" file:"in"`
	Except string   `placeholder:"FILE" predictor:"file" file:"in"`
	Output string   `short:"o" placeholder:"FILE" predictor:"file" file:"table"`
	Save   string   `placeholder:"MODEL" predictor:"file" file:"model" updates:"model"`
	captionFlag
	dataFlags
}

func (recommendCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":  "A model of groups, baskets or pairs.",
		"id":     "Users or other groups; in a model of pairs, items. Put -- before one that starts with a dash.",
		"count":  "Items in each list (default: 10).",
		"all":    "Make a list for every id; needs -o.",
		"items":  `Make a list for a new group that has these items. Write a comma within an id as \,.`,
		"pairs":  "Score each of these pairs of an id and an item; needs -o.",
		"test":   "Measure the lists against these hidden entries.",
		"only":   "List only these items, one a line.",
		"except": "Never list these items.",
		"output": "Write id,rank,item,score as CSV; with --pairs, first,second,score.",
		"save":   "Write the model with its tuning, so that later calls start at once.",
	}
}

func (recommendCommand) Help() string {
	return examples(
		"eigenpair recommend shop.model ann -n 5 --data products.csv",
		"eigenpair recommend shop.model --items flour,sugar",
		"eigenpair recommend shop.model --all -o lists.csv --save shop.model",
		"eigenpair recommend shop.model --test next-month.csv",
	)
}

// check refuses flags that would have no effect.
func (r *recommendCommand) check() error {
	asked := []bool{len(r.IDs) > 0, r.All, r.Items != nil, r.Pairs != "", r.Test != ""}
	lists := slices.Contains(asked[:3], true)
	switch jobs := len(slices.DeleteFunc(asked, func(is bool) bool { return !is })); {
	case jobs > 1 || jobs == 0 && r.Save == "":
		return usage("give one of these: ids, --items, --all, --pairs or --test")
	case (r.All || r.Pairs != "") && r.Output == "":
		return usage("--all and --pairs need -o FILE")
	case !lists && r.Pairs == "" && r.Output != "":
		return usage("-o is for lists and for --pairs")
	case !lists && r.Test == "" && (r.N != nil || r.Only+r.Except != ""):
		return usage("-n, --only and --except are for lists and for --test")
	case !lists && r.Data != "":
		return usage("--data is for lists")
	case r.Pairs+r.Test+r.Data+r.Only+r.Except == "":
		return r.refuseUnread()
	}
	return nil
}

// A recommendJob does what was asked, with a model that is prepared. Its files have been read.
type recommendJob func(model *eigenpair.Model) error

func (r *recommendCommand) Run(c *console) error {
	if err := r.check(); err != nil {
		return err
	}
	model, err := eigenpair.Load(r.Model)
	if err != nil {
		return err
	}
	if r.Save != "" && model.Info().Kind == eigenpair.KindPairs {
		return usage("a model of pairs has nothing to tune, so leave out --save")
	}
	job, err := r.job(c, model)
	if err != nil {
		return err
	}
	start := time.Now()
	tuned, err := model.PrepareRecommendations(c.ctx, eigenpair.PrepareOptions{Seed: c.Seed, Progress: c.progress})
	if err != nil {
		return err
	}
	r.noteTuning(c, model.Info(), tuned.Info(), time.Since(start))
	if r.Save != "" {
		if err := tuned.Save(r.Save); err != nil {
			return err
		}
	}
	return job(tuned)
}

// noteTuning says where the tuning is not what the user may expect.
func (r *recommendCommand) noteTuning(c *console, before, after eigenpair.Info, took time.Duration) {
	switch settings := after.Recommender; {
	case settings == nil:
	case before.Recommender != nil:
		if c.Seed != 0 || r.Save != "" {
			c.note("the model is tuned already, and keeps its settings; to tune it anew, run embed again")
		}
	case after.Timed && settings.HalfLife == 0 && settings.Trend == 0:
		c.note("recent entries count no more than others: that did not predict the latest ones better, " +
			"or too few groups have entries of different times to tell")
	case r.Save == "" && !r.All && took > time.Second:
		c.note("tuning took a while; add --save MODEL to keep it, so that later calls start at once")
	}
}

// job reads the files, so that a fault in one is reported before the tuning.
func (r *recommendCommand) job(c *console, model *eigenpair.Model) (recommendJob, error) {
	options, err := r.recommendOptions(c)
	switch {
	case err != nil:
		return nil, err
	case r.Pairs != "":
		return r.pairsJob(c)
	case r.Test != "":
		return r.testJob(c, model, options)
	case r.All || r.Items != nil || len(r.IDs) > 0:
		captions, err := r.captions(c, model, eigenpair.SideItems, r.dataFlags)
		return func(model *eigenpair.Model) error { return r.list(c, model, options, captions) }, err
	}
	return func(model *eigenpair.Model) error {
		return c.show(&reply.Tuned{Recommender: model.Info().Recommender, Output: r.Save}, func(p *page) {
			p.line("Wrote the tuned model to %s.", r.Save)
		})
	}, nil
}

func (r *recommendCommand) recommendOptions(c *console) (eigenpair.RecommendOptions, error) {
	options := eigenpair.RecommendOptions{WithoutBecause: r.Output != "", Progress: c.progress}
	reading := r.dataFlags
	if r.Test+r.Data != "" {
		reading = r.forOtherFiles()
	}
	read := func(path string, ids *[]string) error {
		if path == "" {
			return nil
		}
		readOptions, err := reading.optionsFor(c, path, nil)
		if err == nil {
			*ids, err = dataset.ReadIDs(c.ctx, path, readOptions)
		}
		return err
	}
	err := cmp.Or(positive("-n", r.N, &options.N), read(r.Only, &options.Only), read(r.Except, &options.Except))
	return options, err
}

func (r *recommendCommand) list(
	c *console, model *eigenpair.Model, options eigenpair.RecommendOptions, captions *dataset.Captions,
) (err error) {
	result := &reply.Recommend{}
	if r.Items != nil {
		result.Recommendations, err = model.RecommendFor(c.ctx, r.Items, options)
	} else {
		result.Recommendations, err = model.Recommend(c.ctx, r.IDs, options)
	}
	if err != nil {
		return err
	}
	c.notes(result.Notes...)
	if r.Output != "" {
		return r.write(c, result.Recommendations, captions)
	}
	result.Caption(captions.Line)
	return c.show(result, func(p *page) {
		for _, list := range result.Lists {
			describeList(p, list, captions)
		}
	})
}

func describeList(p *page, list eigenpair.Recommendation, captions *dataset.Captions) {
	switch {
	case list.Popular:
		p.line("The most popular items")
	case list.ID == "":
		p.line("For these items")
	default:
		p.line("%s", list.ID)
	}
	if len(list.Items) == 0 {
		p.line("  has every item that may be listed")
	}
	for _, item := range list.Items {
		cells := captioned(item.ID, captions)
		var reasons []string
		for _, id := range item.Because {
			reasons = append(reasons, cmp.Or(brief(captions.Line(id)), id))
		}
		if reasons != nil {
			cells = append(cells, "because of "+strings.Join(reasons, "; "))
		}
		p.scoredRow(item.Score, cells...)
	}
}

func (r *recommendCommand) write(c *console, result *eigenpair.Recommendations, captions *dataset.Captions) error {
	err := c.writeRanked(r.Output, recommendationColumns, captions, func(add func(string, int, string, float32)) {
		for _, list := range result.Lists {
			for i, item := range list.Items {
				add(list.ID, i+1, item.ID, item.Score)
			}
		}
	})
	if err != nil {
		return err
	}
	return c.show(&reply.RecommendFile{IDs: len(result.Lists), Output: r.Output, Notes: result.Notes}, func(p *page) {
		p.line("Wrote %s to %s.", words.Counted(len(result.Lists), "lists"), r.Output)
	})
}

func (r *recommendCommand) pairsJob(c *console) (recommendJob, error) {
	options, err := r.optionsFor(c, r.Pairs, nil)
	if err != nil {
		return nil, err
	}
	first, second, err := dataset.ReadIDPairs(c.ctx, r.Pairs, options)
	return func(model *eigenpair.Model) error {
		result, err := model.ScorePairs(c.ctx, first, second, c.progress)
		if err != nil {
			return err
		}
		c.notes(result.Notes...)
		err = c.writeTable(r.Output, pairScoreColumns, func(w *sheet.Writer) {
			for i, score := range result.Scores {
				w.Row(first[i], second[i], cell(score))
			}
		})
		if err != nil {
			return err
		}
		return c.show(&reply.PairsFile{Pairs: len(first), Output: r.Output, Notes: result.Notes}, func(p *page) {
			p.line("Wrote the scores of %s to %s.", words.Counted(len(first), "pairs"), r.Output)
		})
	}, err
}

func (r *recommendCommand) testJob(
	c *console, model *eigenpair.Model, options eigenpair.RecommendOptions,
) (recommendJob, error) {
	kind := eigenpair.KindGroups
	if model.Info().Kind == eigenpair.KindPairs {
		kind = eigenpair.KindPairs
	}
	hidden, err := r.read(c, r.Test, kind, onlyFor(kind, model))
	return func(model *eigenpair.Model) error {
		result, err := model.TestRecommendations(c.ctx, hidden, options)
		if err != nil {
			return err
		}
		c.notes(result.Notes...)
		return c.show(result, func(p *page) {
			p.line("Lists of %s, for %s with hidden entries:", words.Counted(result.N, "items"),
				words.Counted(result.IDs, "ids"))
			p.row("recall", percent(result.Recall), "the share of an id's hidden items that its list holds")
			p.row("popularity", percent(result.PopularityRecall), "the recall of the most popular items")
			p.row("NDCG", number(result.NDCG), "like recall, but a higher rank counts for more")
		})
	}, err
}

// onlyFor returns the model if its own data was read as this kind, so that more can be read in the same way.
func onlyFor(kind eigenpair.Kind, model *eigenpair.Model) *eigenpair.Model {
	if model.Info().Kind != kind {
		return nil
	}
	return model
}
