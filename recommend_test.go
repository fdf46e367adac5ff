package eigenpair_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// groupsOf reads "ann=a,b bob=b,c".
func groupsOf(text string) *eigenpair.Groups {
	g := &eigenpair.Groups{}
	for group, field := range strings.Fields(text) {
		id, items, _ := strings.Cut(field, "=")
		g.GroupIDs = append(g.GroupIDs, id)
		for item := range strings.SplitSeq(items, ",") {
			if !slices.Contains(g.ItemIDs, item) {
				g.ItemIDs = append(g.ItemIDs, item)
			}
			g.Group, g.Item = append(g.Group, int32(group)), append(g.Item, int32(slices.Index(g.ItemIDs, item)))
		}
	}
	return g
}

const shoppers = "ann=flour,egg bob=flour,egg,sugar cy=egg,sugar,flour di=gin,tonic ed=gin,tonic,lime " +
	"flo=gin,lime,egg gus=gin"

func idsIn(list eigenpair.Recommendation) (ids []string) {
	for _, item := range list.Items {
		ids = append(ids, item.ID)
	}
	return ids
}

// drifting returns users whose taste moves round a ring of 60 items, and the entries that they make next.
func drifting() (known, next *eigenpair.Groups) {
	const users, items, past, future = 150, 60, 20, 4
	stream := rand.New(rand.NewPCG(7, 8))
	known = &eigenpair.Groups{GroupIDs: numberedIDs("u", users), ItemIDs: numberedIDs("i", items)}
	next = new(*known)
	for user := range int32(users) {
		for time := range past + future {
			g := known
			if time >= past {
				g = next
			}
			taste := float64(items+user) + float64(time*(int(user)%2*2-1)) + 3*stream.NormFloat64()
			g.Group, g.Item = append(g.Group, user), append(g.Item, int32(taste)%items)
			g.Times = append(g.Times, float64(time))
		}
	}
	return known, next
}

func TestRecommendListsWhatAGroupLacks(t *testing.T) {
	model := modelToProbe(t, groupsOf(shoppers), plain(2))
	options := eigenpair.RecommendOptions{N: math.MaxInt}
	ann := must(model.Recommend(t.Context(), []string{"ann"}, options))(t).Lists[0]
	ids := idsIn(ann)
	if len(ids) != 4 || ids[0] != "sugar" || !slices.Equal(ann.Items[0].Because, []string{"flour", "egg"}) {
		t.Errorf("got %v", ann)
	}
	fresh := must(model.RecommendFor(t.Context(), []string{"egg", "ghost", "flour", "egg"}, options))(t)
	wantNote(t, fresh.Notes, `"ghost"`, true)
	if !reflect.DeepEqual(fresh.Lists[0].Items, ann.Items) || fresh.Lists[0].Popular {
		t.Errorf("a new basket of Ann's items gets %v", fresh.Lists[0])
	}

	first, second := []string{"ann", "zed", "ann"}, []string{"lime", "gin", "sugar"}
	scores := must(model.ScorePairs(t.Context(), first, second, nil))(t)
	lime := ann.Items[slices.Index(idsIn(ann), "lime")]
	wantClose(t, "scores", []float32{float32(scores.Scores[0]), float32(scores.Scores[2])},
		[]float32{lime.Score, ann.Items[0].Score}, 1e-6)
	if scores.Scores[1].Known() {
		t.Errorf("an unknown id scores %g", scores.Scores[1])
	}

	options.Only, options.Except = []string{"egg", "sugar", "gin"}, []string{"sugar"}
	got := must(model.Recommend(t.Context(), []string{"ann"}, options))(t).Lists[0]
	if !slices.Equal(idsIn(got), []string{"gin"}) {
		t.Errorf("with Only and Except: %v", got)
	}
	popular := must(model.RecommendFor(t.Context(), []string{"ghost"}, options))(t).Lists[0]
	if !popular.Popular || !slices.Equal(idsIn(popular), []string{"egg", "gin"}) || popular.Items[0].Score != 4.0/7 {
		t.Errorf("with no known item: %v", popular)
	}
}

func TestRecommendationsAreTestedOnNewEntriesAlone(t *testing.T) {
	model := modelToProbe(t, groupsOf(shoppers), plain(2))
	// Ann's list is sugar, and Di's lime. By popularity they are gin and egg.
	hidden := groupsOf("ann=sugar,flour,kale di=egg zed=gin bob=egg")
	got := must(model.TestRecommendations(t.Context(), hidden, eigenpair.RecommendOptions{N: 1}))(t)
	wantClose(t, "figures", []float64{got.Recall, got.NDCG, got.PopularityRecall}, []float64{0.25, 0.5, 0.5}, 1e-12)
	if got.IDs != 2 || got.Entries != 3 || len(got.Notes) != 3 {
		t.Errorf("got %+v", got)
	}
	only := eigenpair.RecommendOptions{N: 1, Only: []string{"sugar"}}
	if got := must(model.TestRecommendations(t.Context(), hidden, only))(t); got.Recall != 1 || got.Entries != 1 {
		t.Errorf("with Only: %+v", got)
	}
	_, err := model.TestRecommendations(t.Context(), groupsOf(shoppers), eigenpair.RecommendOptions{})
	wantRefusal(t, err, "has them already: 17")
}

func TestTimesPredictDriftingTastesBetter(t *testing.T) {
	timed, next := drifting()
	untimed := new(*timed)
	untimed.Times = nil
	recall := func(known *eigenpair.Groups) float64 {
		_, model := saveAndLoad(t, modelToProbe(t, known, plain(2)))
		return must(model.TestRecommendations(t.Context(), next, eigenpair.RecommendOptions{N: 5}))(t).Recall
	}
	if with, without := recall(timed), recall(untimed); !(with > 0.25 && with > 2*without) {
		t.Errorf("recall is %g with times and %g without", with, without)
	}
}

func TestTuningIsKeptAndTheSameAtAnyThreadCount(t *testing.T) {
	known, _ := drifting()
	tunedOn := func(threads int) *eigenpair.Model {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		model := modelToProbe(t, known, plain(2))
		return must(model.PrepareRecommendations(t.Context(), eigenpair.PrepareOptions{Seed: 5}))(t)
	}
	tuned := tunedOn(1)
	file, loaded := saveAndLoad(t, tuned)
	if other, _ := saveAndLoad(t, tunedOn(3)); !bytes.Equal(file, other) || loaded.Info().Recommender.HalfLife == 0 {
		t.Errorf("the files differ, or the settings are %+v", loaded.Info().Recommender)
	}

	// Lists that are asked for one by one, at once, are those that are made together.
	all := must(tuned.Recommend(t.Context(), nil, eigenpair.RecommendOptions{}))(t).Lists
	var callers sync.WaitGroup
	for _, want := range all[:40] {
		callers.Go(func() {
			got, err := loaded.Recommend(t.Context(), []string{want.ID}, eigenpair.RecommendOptions{})
			if err != nil || !reflect.DeepEqual(got.Lists[0], want) {
				t.Errorf("got %v and %v, want %v", got, err, want)
			}
		})
	}
	callers.Wait()

	file, reduced := saveAndLoad(t, must(tuned.ForApply())(t))
	if bytes.Contains(file, []byte("recommender")) || bytes.Contains(file, []byte("graph.times")) {
		t.Error("a model for apply keeps the tuning or the times")
	}
	_, err := reduced.RecommendFor(t.Context(), []string{"i1"}, eigenpair.RecommendOptions{})
	wantRefusal(t, err, "only what apply needs")
}

func TestACancelledRecommendSpoilsNoLaterOne(t *testing.T) {
	model := modelToProbe(t, groupsOf(shoppers), plain(2))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := model.Recommend(cancelled, nil, eigenpair.RecommendOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	got := must(model.Recommend(t.Context(), nil, eigenpair.RecommendOptions{}))(t)
	if idsIn(got.Lists[0])[0] != "sugar" {
		t.Errorf("got %v", got)
	}
}

func TestPartnersOutOfReachComeLastWithNoReason(t *testing.T) {
	model := modelToProbe(t, separatePaths(6), plain(2))
	got := must(model.Recommend(t.Context(), nil, eigenpair.RecommendOptions{}))(t).Lists[0]
	ids, _, _ := model.IDs("")
	if !slices.Equal(idsIn(got), ids[2:]) || got.Items[2].Score != 0 || len(got.Items[2].Because) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestWeightsThatDoNotCountGetANote(t *testing.T) {
	groups := groupsOf("ann=a,b bob=b,c")
	for _, groups.Weights = range [][]float32{nil, {5, 1, 3, 3}} {
		got := must(modelToProbe(t, groups, plain(2)).Recommend(t.Context(), nil, eigenpair.RecommendOptions{}))(t)
		wantNote(t, got.Notes, "weights do not count", groups.Weights != nil)
	}
}

func TestRecommendRefusals(t *testing.T) {
	model := modelToProbe(t, groupsOf(shoppers), plain(2))
	for id, words := range map[string]string{"gin": "give it in `Items`", "an": `did you mean "ann"`} {
		_, err := model.Recommend(t.Context(), []string{id}, eigenpair.RecommendOptions{})
		wantRefusal(t, err, words)
		if !errors.Is(err, eigenpair.ErrUnknownID) {
			t.Errorf("%v is no unknown id", err)
		}
	}
	_, err := model.Recommend(t.Context(), nil, eigenpair.RecommendOptions{Only: []string{}})
	wantRefusal(t, err, "leave none")
	_, err = model.TestRecommendations(t.Context(), separatePaths(3), eigenpair.RecommendOptions{})
	wantRefusal(t, err, "groups")

	groups := groupsOf("ann=a,b")
	for words, times := range map[string][]float64{"1 times for 2": {1}, "finite": {1, math.NaN()}} {
		groups.Times = times
		_, err := eigenpair.Embed(t.Context(), groups, eigenpair.EmbedOptions{})
		wantRefusal(t, err, words)
	}
}
