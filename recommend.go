package eigenpair

import (
	"cmp"
	"context"
	"slices"
	"sync"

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
	// Popular says that nothing is known of the group. The scores are then the shares of groups that hold each item.
	Popular bool              `json:"popular"`
	Items   []RecommendedItem `json:"items"`
}

// RecommendedItem is one item of a list. Its score ranks it within the list, and is no probability.
type RecommendedItem struct {
	ID      string   `json:"id"`
	Score   float32  `json:"score"`
	Because []string `json:"because"` // up to three of the group's own items, which add most to the score
}

// PrepareOptions are the settings of [Model.PrepareRecommendations].
type PrepareOptions struct {
	Seed     uint64
	Progress Progress
}

// A recommender is a model's filter, with the baskets that it scores.
type recommender struct {
	history *recommend.History
	filter  *recommend.Filter
}

type lazyRecommender struct {
	once sync.Once
	*recommender
	err error
}

// A recommending kind has baskets.
type recommending interface {
	newRecommender(m *Model, input *source) *recommender
}

func (groupsKind) newRecommender(m *Model, input *source) *recommender {
	h := recommend.NewHistory(m.info.Groups, m.info.Items, input.entries)
	return &recommender{h, recommend.ForGroups(h)}
}

func (pairsKind) newRecommender(m *Model, input *source) *recommender {
	h := recommend.NewHistory(m.info.Items, m.info.Items, input.entries, input.entries.Transposed())
	return &recommender{h, recommend.ForPairs(h)}
}

func (m *Model) recommender() (*recommender, error) {
	k, ok := m.kind.(recommending)
	if !ok {
		return nil, fault.Errorf("recommendations need a model of groups, baskets or pairs from embed")
	}
	if m.items.refusal != nil {
		return nil, m.items.refusal
	}
	lazy := &m.items.search.recommender
	lazy.once.Do(func() {
		var input *source
		if input, lazy.err = m.source(); lazy.err == nil {
			lazy.recommender = k.newRecommender(m, input)
		}
	})
	return lazy.recommender, lazy.err
}

// PrepareRecommendations returns the model, ready to answer [Model.Recommend] at once.
func (m *Model) PrepareRecommendations(_ context.Context, _ PrepareOptions) (_ *Model, err error) {
	defer publish(&err)
	_, err = m.recommender()
	return m, err
}

// Recommend lists the best items that each of the given groups lacks, or that all lack if ids is nil. In a model of
// pairs it lists an item's likeliest missing partners. An id that the model lacks is an [ErrUnknownID].
func (m *Model) Recommend(ctx context.Context, ids []string, options RecommendOptions) (_ *Recommendations, err error) {
	defer publish(&err)
	r, err := m.recommender()
	if err != nil {
		return nil, err
	}
	owners := cmp.Or(m.groups, m.items)
	if ids == nil {
		ids = owners.IDs
	}
	positions, err := m.positionsOf(owners, ids)
	if err != nil {
		return nil, err
	}
	result := &Recommendations{Lists: make([]Recommendation, len(ids)), Notes: []string{}}
	queries := make([]recommend.Query, len(ids))
	for i, position := range positions {
		result.Lists[i].ID = owners.IDs[position]
		queries[i] = recommend.Query{Basket: r.history.Basket(int(position)), Self: -1}
		if m.groups == nil {
			queries[i].Self = position
		}
	}
	return result, m.fillLists(ctx, r, result, queries, options)
}

// RecommendFor is [Model.Recommend] for one group that the model has never seen, given its items. Those that the
// model lacks are left out, with a note. If none is left, it lists the popular items.
func (m *Model) RecommendFor(
	ctx context.Context, items []string, options RecommendOptions,
) (_ *Recommendations, err error) {
	defer publish(&err)
	r, err := m.recommender()
	if err != nil {
		return nil, err
	}
	result := &Recommendations{Lists: make([]Recommendation, 1), Notes: []string{}}
	known := m.knownItems(items, "the given items", (*fault.Notes)(&result.Notes))
	result.Lists[0].Popular = len(known) == 0
	return result, m.fillLists(ctx, r, result, []recommend.Query{{Basket: recommend.Basket{Items: known}, Self: -1}}, options)
}

// knownItems returns the positions of some items, distinct and ascending, and notes those that the model lacks.
func (m *Model) knownItems(ids []string, what string, notes *fault.Notes) (known []int32) {
	var unknown []string
	for _, id := range ids {
		if position, ok := m.items.Find(id); ok {
			known = append(known, int32(position))
		} else {
			unknown = append(unknown, id)
		}
	}
	if unknown != nil {
		notes.Addf("the model lacks %d of %s: %s", len(unknown), what, fault.Examples(unknown))
	}
	slices.Sort(known)
	return slices.Compact(known)
}

// allowedItems returns nil if all are.
func (m *Model) allowedItems(options RecommendOptions, notes *fault.Notes) []bool {
	if options.Only == nil && options.Except == nil {
		return nil
	}
	allowed := slices.Repeat([]bool{options.Only == nil}, m.info.Items)
	for _, item := range m.knownItems(options.Only, "the items of `Only`", notes) {
		allowed[item] = true
	}
	for _, item := range m.knownItems(options.Except, "the items of `Except`", notes) {
		allowed[item] = false
	}
	return allowed
}

func (m *Model) fillLists(
	ctx context.Context, r *recommender, result *Recommendations, queries []recommend.Query, options RecommendOptions,
) error {
	if options.N < 0 {
		return fault.Errorf("`N` is %d; it must be at least 1", options.N)
	}
	count := min(cmp.Or(options.N, defaultNeighbors), m.info.Items)
	if err := budget.Check("making these lists", 64*float64(count)*float64(len(queries))); err != nil {
		return err
	}
	allowed := m.allowedItems(options, (*fault.Notes)(&result.Notes))
	lists, err := r.filter.Rank(ctx, queries, count, allowed)
	if err != nil {
		return err
	}
	for i, list := range lists {
		if result.Lists[i].Popular {
			best := recommend.NewBest(count)
			for item, held := range r.history.Counts() {
				if allowed == nil || allowed[item] {
					best.Offer(recommend.Scored{Item: int32(item), Score: float32(held / float64(r.history.Groups()))})
				}
			}
			list = best.Sorted()
		}
		reasons := make([][]recommend.Scored, len(list))
		if !options.WithoutBecause {
			if reasons, err = r.filter.Because(ctx, queries[i].Basket, list, mostReasons); err != nil {
				return err
			}
		}
		result.Lists[i].Items = make([]RecommendedItem, len(list))
		for rank, listed := range list {
			item := RecommendedItem{ID: m.items.IDs[listed.Item], Score: listed.Score, Because: []string{}}
			for _, reason := range reasons[rank] {
				item.Because = append(item.Because, m.items.IDs[reason.Item])
			}
			result.Lists[i].Items[rank] = item
		}
	}
	return nil
}
