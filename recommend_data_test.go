package eigenpair_test

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

// hideTenth hides about a tenth of the distinct pairs, but no item's last. It also returns each item's known partners.
func hideTenth(all *eigenpair.Pairs) (known *eigenpair.Pairs, partners, hidden map[int32][]int32) {
	distinct, left := map[[2]int32]bool{}, map[int32]int{}
	var pairs [][2]int32
	for i, first := range all.First {
		pair := [2]int32{min(first, all.Second[i]), max(first, all.Second[i])}
		if !distinct[pair] {
			distinct[pair], pairs = true, append(pairs, pair)
			left[pair[0]]++
			left[pair[1]]++
		}
	}
	stream := rand.New(rand.NewPCG(1, 1))
	known, partners, hidden = &eigenpair.Pairs{IDs: all.IDs}, map[int32][]int32{}, map[int32][]int32{}
	for _, pair := range pairs {
		a, b, into := pair[0], pair[1], hidden
		if stream.IntN(10) == 0 && left[a] > 1 && left[b] > 1 && a != b {
			left[a]--
			left[b]--
		} else {
			known.First, known.Second, into = append(known.First, a), append(known.Second, b), partners
		}
		into[a], into[b] = append(into[a], b), append(into[b], a)
	}
	return known, partners, hidden
}

func adamicAdar(partners map[int32][]int32, item int32, count int) []int32 {
	scores := map[int32]float64{}
	for _, shared := range partners[item] {
		for _, other := range partners[shared] {
			scores[other] += 1 / math.Log(float64(len(partners[shared])))
		}
	}
	for _, own := range append([]int32{item}, partners[item]...) {
		delete(scores, own)
	}
	ranked := slices.SortedFunc(maps.Keys(scores), func(a, b int32) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
	return ranked[:min(count, len(ranked))]
}

func TestMissingPartnersBeatAdamicAdar(t *testing.T) {
	const count, sampled = 20, 1000
	for _, set := range []string{"cora", "lastfm-asia", "amazon-photo"} {
		all := must(dataset.ReadPairs(t.Context(), dataPath(t, set, "pairs.tsv"), dataset.Options{}))(t)
		known, partners, hidden := hideTenth(all)
		asked := slices.Sorted(maps.Keys(hidden))
		rand.New(rand.NewPCG(2, 2)).Shuffle(len(asked), func(i, j int) { asked[i], asked[j] = asked[j], asked[i] })
		asked = asked[:min(sampled, len(asked))]
		var ids []string
		for _, item := range asked {
			ids = append(ids, all.IDs[item])
		}
		options := eigenpair.RecommendOptions{N: count, WithoutBecause: true}
		model := modelToProbe(t, known, eigenpair.EmbedOptions{K: 1})
		lists := must(model.Recommend(t.Context(), ids, options))(t).Lists
		var ours, peer float64
		for i, item := range asked {
			share, theirs := 1/float64(len(hidden[item])*len(asked)), adamicAdar(partners, item, count)
			for _, wanted := range hidden[item] {
				if slices.Contains(idsIn(lists[i]), all.IDs[wanted]) {
					ours += share
				}
				if slices.Contains(theirs, wanted) {
					peer += share
				}
			}
		}
		t.Logf("%s, %d items: recall is %.3f, and that of Adamic-Adar %.3f", set, len(asked), ours, peer)
		if !(ours > peer && peer > 0.2) {
			t.Error("Adamic-Adar wins, or is broken")
		}
	}
}

func TestRecommendationsBeatGFCFOnLastFM(t *testing.T) {
	const gfCF = 0.2716 // as docs/recommending.md reports it
	read := func(file string) *eigenpair.Groups {
		return must(dataset.ReadGroups(t.Context(), dataPath(t, "lastfm-artists", file), dataset.Options{}))(t)
	}
	model := modelToProbe(t, read("known.tsv.gz"), eigenpair.EmbedOptions{K: 1})
	got := must(model.TestRecommendations(t.Context(), read("hidden.tsv.gz"), eigenpair.RecommendOptions{N: 20}))(t)
	if !(got.Recall > gfCF) {
		t.Errorf("got %+v", got)
	}
}
