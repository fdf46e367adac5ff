package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/recommend"
)

// mostReasons is the length of [RecommendedItem.Because].
const mostReasons = 3

// RecommendOptions are the settings of [Model.Recommend] and its like.
type RecommendOptions struct {
	N int // items in each list; the default is 10
	// Only, unless it is nil, has the items that may be listed. Except has those that may not.
	Only, Except []string
	// WithoutBecause leaves the reasons out. They take most of the time of many lists.
	WithoutBecause bool
	Progress       Progress
}

// Recommendations has a list for each id that was asked for.
type Recommendations struct {
	Lists []Recommendation `json:"recommendations"`
	Notes []string         `json:"notes"`
}

// Recommendation lists the items that one group lacks, or the partners that one item lacks, the best first.
type Recommendation struct {
	ID string `json:"id"` // empty from [Model.RecommendFor]
	// Popular says that no item of the group is known, so these are the items that most groups hold.
	Popular bool              `json:"popular"`
	Items   []RecommendedItem `json:"items"`
}

// RecommendedItem is one item of a list. Its score ranks it within the list, and is no probability.
type RecommendedItem struct {
	ID      string   `json:"id"`
	Score   float32  `json:"score"`
	Because []string `json:"because"` // up to three of the group's own items, which add most to the score
}

// Recommend lists the best items that each of the given groups lacks, or that each of all lacks if ids is nil. In a
// model of pairs it lists an item's likeliest missing partners. An id that the model lacks is an [ErrUnknownID].
// Weights and repeats do not count: a group has an item, or lacks it. See also [Model.PrepareRecommendations].
func (m *Model) Recommend(ctx context.Context, ids []string, options RecommendOptions) (_ *Recommendations, err error) {
	defer publish(&err)
	owners := m.owners()
	if ids == nil {
		ids = owners.IDs
	}
	r, err := m.newRanking(options, len(ids))
	if err != nil {
		return nil, err
	}
	positions := make([]int, len(ids))
	for i, id := range ids {
		if positions[i], err = m.ownerPosition(id); err != nil {
			return nil, err
		}
	}
	filter, err := m.recommender(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	lists, err := r.lists(ctx, filter, len(ids), func(i int) recommend.Basket { return filter.Basket(positions[i]) })
	if err != nil {
		return nil, err
	}
	for i, position := range positions {
		lists[i].ID = owners.IDs[position]
	}
	return &Recommendations{Lists: lists, Notes: r.notes}, nil
}

// owners returns the side that gets lists.
func (m *Model) owners() *collection { return cmp.Or(m.groups, m.items) }

func (m *Model) ownerPosition(id string) (int, error) {
	position, known := m.owners().Find(id)
	if known {
		return position, nil
	}
	if _, isItem := m.items.Find(id); isItem {
		reason := fmt.Sprintf("%q is among the model's items, not its groups: give it in `Items`, "+
			"for what goes with it", id)
		return 0, &fault.Error{Reason: reason, Err: ErrUnknownID}
	}
	return 0, &fault.Error{Reason: m.explainUnknown(m.owners(), id), Err: ErrUnknownID}
}

// RecommendFor is [Model.Recommend] for one group that the model has never seen, given its items. Those that the
// model lacks are left out, with a note. If none is left, it lists the popular items.
func (m *Model) RecommendFor(
	ctx context.Context, items []string, options RecommendOptions,
) (_ *Recommendations, err error) {
	defer publish(&err)
	r, err := m.newRanking(options, 1)
	if err != nil {
		return nil, err
	}
	filter, err := m.recommender(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	basket := recommend.Basket{Items: r.known(items, "the given items")}
	if len(basket.Items) == 0 {
		r.notes.Addf("no given item is known, so these are the most popular items")
		list := Recommendation{Popular: true, Items: r.named(filter.Popular(r.count, r.allowed), nil)}
		return &Recommendations{Lists: []Recommendation{list}, Notes: r.notes}, nil
	}
	lists, err := r.lists(ctx, filter, 1, func(int) recommend.Basket { return basket })
	if err != nil {
		return nil, err
	}
	return &Recommendations{Lists: lists, Notes: r.notes}, nil
}

// A ranking is one call's options, checked against a model.
type ranking struct {
	RecommendOptions
	items   *collection
	count   int
	allowed []bool // nil if all are
	notes   fault.Notes
}

// newRanking refuses what it can before the filter, which may take long, is prepared.
func (m *Model) newRanking(options RecommendOptions, lists int) (*ranking, error) {
	if _, err := m.recommendingKind(); err != nil {
		return nil, err
	}
	if options.N < 0 {
		return nil, fault.Errorf("`N` is %d; it must be at least 1", options.N)
	}
	r := &ranking{RecommendOptions: options, items: m.items, notes: m.weightNotes()}
	r.count = min(cmp.Or(options.N, defaultNeighbors), m.info.Items)
	if err := budget.Check("making these lists", 64*float64(r.count)*float64(lists)); err != nil {
		return nil, err
	}
	if options.Only == nil && options.Except == nil {
		return r, nil
	}
	r.allowed = slices.Repeat([]bool{options.Only == nil}, m.info.Items)
	for _, item := range r.known(options.Only, "the items in `Only`") {
		r.allowed[item] = true
	}
	for _, item := range r.known(options.Except, "the items in `Except`") {
		r.allowed[item] = false
	}
	if !slices.Contains(r.allowed, true) {
		return nil, fault.Errorf("`Only` and `Except` leave none of the model's items, which are %s",
			fault.Examples(m.items.IDs))
	}
	return r, nil
}

// weightNotes says, if the model's entries have weights, that they are not used.
func (m *Model) weightNotes() fault.Notes {
	if m.info.TotalWeight == float64(m.info.Pairs) {
		return fault.Notes{}
	}
	return fault.Notes{"weights do not count here, and every entry is taken as a like; " +
		"to leave out low ratings, embed with `Where`"}
}

// known returns the positions of some items, distinct and ascending, and notes those that the model lacks.
func (r *ranking) known(ids []string, what string) (known []int32) {
	var unknown []string
	for _, id := range ids {
		if position, ok := r.items.Find(id); ok {
			known = append(known, int32(position))
		} else {
			unknown = append(unknown, id)
		}
	}
	if unknown != nil {
		r.notes.Addf("the model lacks %d of %s: %s", len(unknown), what, fault.Examples(unknown))
	}
	slices.Sort(known)
	return slices.Compact(known)
}

// lists returns one for each of n baskets, without its id.
func (r *ranking) lists(
	ctx context.Context, filter *recommend.Filter, n int, basket func(i int) recommend.Basket,
) ([]Recommendation, error) {
	ranked, err := filter.Rank(ctx, n, basket, r.count, r.allowed, r.Progress.of("ranking"))
	if err != nil {
		return nil, err
	}
	lists := make([]Recommendation, n)
	for i, list := range ranked {
		var reasons [][]recommend.Scored
		if !r.WithoutBecause {
			if reasons, err = filter.Because(ctx, basket(i), list, mostReasons); err != nil {
				return nil, err
			}
		}
		lists[i] = Recommendation{Popular: len(basket(i).Items) == 0, Items: r.named(list, reasons)}
	}
	return lists, nil
}

// named turns positions into ids. The reasons may be nil.
func (r *ranking) named(list []recommend.Scored, reasons [][]recommend.Scored) []RecommendedItem {
	items := make([]RecommendedItem, len(list))
	for i, listed := range list {
		items[i] = RecommendedItem{ID: r.items.IDs[listed.Item], Score: listed.Score, Because: []string{}}
	}
	for i, own := range reasons {
		for _, reason := range own {
			items[i].Because = append(items[i].Because, r.items.IDs[reason.Item])
		}
	}
	return items
}
