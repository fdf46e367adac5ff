package eigenpair

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/recommend"
)

// PairScores has a score for each pair that was given, in order. It is NaN if the model lacks one of the two ids.
type PairScores struct {
	Scores []Figure `json:"scores"`
	Notes  []string `json:"notes"`
}

// ScorePairs returns the score that [Model.Recommend] gives to the item second[i] for the id first[i], even if the
// two are together already. In a model of pairs the order of the two does not matter.
func (m *Model) ScorePairs(
	ctx context.Context, first, second []string, progress Progress,
) (_ *PairScores, err error) {
	defer publish(&err)
	if len(first) != len(second) {
		return nil, fault.Errorf("there are %d first ids and %d second ones", len(first), len(second))
	}
	filter, err := m.recommender(ctx, progress)
	if err != nil {
		return nil, err
	}
	result := &PairScores{Scores: slices.Repeat([]Figure{noFigure}, len(first)), Notes: m.weightNotes()}
	var unknown []string
	var baskets []recommend.Basket
	var items [][]int32 // for each basket
	var places [][]int  // of those in the result
	basketOf := map[int]int{}
	for i := range first {
		owner, ownerKnown := m.owners().Find(first[i])
		item, itemKnown := m.items.Find(second[i])
		if !ownerKnown || !itemKnown {
			unknown = append(unknown, first[i]+", "+second[i])
			continue
		}
		b, seen := basketOf[owner]
		if !seen {
			b, basketOf[owner] = len(baskets), len(baskets)
			baskets, items, places = append(baskets, filter.Basket(owner)), append(items, nil), append(places, nil)
		}
		items[b], places[b] = append(items[b], int32(item)), append(places[b], i)
	}
	if unknown != nil {
		(*fault.Notes)(&result.Notes).Addf("pairs that have no score, since the model lacks one of their ids: %d (%s)",
			len(unknown), fault.Examples(unknown))
	}
	scores, err := filter.Scores(ctx, baskets, items, progress.of("scoring"))
	if err != nil {
		return nil, err
	}
	for b := range baskets {
		for at, place := range places[b] {
			result.Scores[place] = Figure(scores[b][at])
		}
	}
	return result, nil
}

// RecommendationTest measures lists against entries that the model has not seen. Its figures are means over ids.
type RecommendationTest struct {
	N       int `json:"n"`       // items in each list
	IDs     int `json:"ids"`     // that have hidden entries, and so a list
	Entries int `json:"entries"` // hidden
	// Recall is the share of an id's hidden items that its list holds. NDCG counts a higher rank for more.
	Recall float64 `json:"recall"`
	NDCG   float64 `json:"ndcg"`
	// PopularityRecall is the recall of the most popular items that each id lacks.
	PopularityRecall float64  `json:"popularity_recall"`
	Notes            []string `json:"notes"`
}

// TestRecommendations measures the lists against hidden [*Groups] or, for a model of pairs, [*Pairs]. Entries that the
// model already has are left out, as are groups that it lacks and items that may not be listed. An item that it
// lacks counts as missed.
func (m *Model) TestRecommendations(
	ctx context.Context, hidden Input, options RecommendOptions,
) (_ *RecommendationTest, err error) {
	defer publish(&err)
	r, err := m.newRanking(options, m.owners().Count())
	if err != nil {
		return nil, err
	}
	if err := validateInput(hidden); err != nil {
		return nil, err
	}
	k, _ := m.recommendingKind() // newRanking has checked it
	groups := k.asGroups(hidden)
	if groups == nil {
		return nil, m.otherKind()
	}
	filter, err := m.recommender(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	wanted := r.wanted(filter, m.owners(), groups)
	if len(wanted) == 0 {
		return nil, fault.Errorf("`Test` has no entry that is new to a known id: %s", strings.Join(r.notes, "; "))
	}
	verdict, err := filter.Judge(ctx, wanted, r.count, r.allowed, options.Progress.of("ranking"))
	if err != nil {
		return nil, err
	}
	result := &RecommendationTest{N: r.count, IDs: len(wanted), Notes: r.notes}
	result.Recall, result.NDCG, result.PopularityRecall = verdict.Recall, verdict.NDCG, verdict.PopularityRecall
	for _, w := range wanted {
		result.Entries += len(w.Items)
	}
	return result, nil
}

func (groupsKind) asGroups(input Input) *Groups {
	groups, _ := input.(*Groups)
	return groups
}

func (pairsKind) asGroups(input Input) *Groups {
	pairs, ok := input.(*Pairs)
	if !ok {
		return nil
	}
	return &Groups{
		GroupIDs: pairs.IDs,
		ItemIDs:  pairs.IDs,
		Group:    slices.Concat(pairs.First, pairs.Second),
		Item:     slices.Concat(pairs.Second, pairs.First),
	}
}

// wanted matches hidden entries with the model, and notes those that it leaves out.
func (r *ranking) wanted(filter *recommend.Filter, owners *collection, hidden *Groups) (wanted []recommend.Wanted) {
	groups, unknownGroups := owners.Positions(hidden.GroupIDs)
	items, unknownItems := r.items.Positions(hidden.ItemIDs)
	for n, i := range unknownItems {
		items[i] = r.items.Count() + n
	}
	itemsOf := map[int][]int32{}
	for i, group := range hidden.Group {
		itemsOf[groups[group]] = append(itemsOf[groups[group]], int32(items[hidden.Item[i]]))
	}
	delete(itemsOf, -1)
	seen, barred := 0, 0
	for _, group := range slices.Sorted(maps.Keys(itemsOf)) {
		all := slices.Compact(slices.Sorted(slices.Values(itemsOf[group])))
		fresh := slices.DeleteFunc(all, filter.Basket(group).Has)
		seen += len(all) - len(fresh)
		barred += len(fresh)
		fresh = slices.DeleteFunc(fresh, r.bars)
		barred -= len(fresh)
		if len(fresh) > 0 {
			wanted = append(wanted, recommend.Wanted{Group: group, Items: fresh})
		}
	}
	if seen > 0 {
		r.notes.Addf("hidden entries that are left out, since the model has them already: %d", seen)
	}
	if barred > 0 {
		r.notes.Addf("hidden entries that are left out, since their items may not be listed: %d", barred)
	}
	if unknownGroups != nil {
		r.notes.Addf("%s that are left out, since the model lacks them: %d, such as %q",
			owners.side, len(unknownGroups), hidden.GroupIDs[unknownGroups[0]])
	}
	if unknownItems != nil && r.Only == nil {
		r.notes.Addf("hidden items that count as missed, since the model lacks them: %d, such as %q",
			len(unknownItems), hidden.ItemIDs[unknownItems[0]])
	}
	return wanted
}

// bars reports whether the options forbid an item, which may be past the model's last.
func (r *ranking) bars(item int32) bool {
	if int(item) >= len(r.allowed) {
		return r.Only != nil
	}
	return !r.allowed[item]
}
