package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// settleClasses empties the classes that only mark a missing label, and writes 2.0 as 2.
// What a class means depends on the others, so it looks at those of all ranks.
func (l *labelList) settleClasses(w *ranks.World) error {
	var own, all ident.Table
	var blank grid.Tally
	for _, label := range l.labels {
		if label.Class != "" {
			own.Add(label.Class)
		} else if label.ID != "" && !l.opts.KeepUnlabelled {
			blank.Add(grid.Quote(label.ID))
		}
	}
	blank.Report(l.grid.Source, "ids with an empty label are unlabelled")
	all.AddAll(nil, slices.Concat(ranks.Collect(w, own.IDs())...))
	written := all.IDs()
	meant, err := l.meanings(written)
	if err != nil {
		return err
	}
	counts := make([]int, len(written))
	for i, label := range l.labels {
		if label.Class != "" {
			class := all.Add(label.Class)
			counts[class]++
			l.labels[i].Class = meant[class]
		}
	}
	l.noteMeanings(written, meant, ranks.Sum(w, counts))
	return nil
}

// meanings returns the class that each written one stands for. It is empty for a marker.
func (l *labelList) meanings(written []string) ([]string, error) {
	meant := slices.Clone(written)
	var sure []string // the classes that cannot be markers
	for _, class := range written {
		if !mayBeMarker(class) && !slices.Contains(l.opts.Unlabelled, class) {
			sure = append(sure, class)
		}
	}
	whole := !slices.ContainsFunc(sure, func(class string) bool { return !grid.IsWhole(grid.SpellWhole(class)) })
	for i, class := range written {
		marker := slices.Contains(l.opts.Unlabelled, class)
		if !marker && !l.opts.AllClasses && mayBeMarker(class) {
			var err error
			if marker, err = isMarker(class, sure); err != nil {
				return nil, err
			}
		}
		switch {
		case marker:
			meant[i] = ""
		case whole:
			meant[i] = grid.SpellWhole(class)
		}
	}
	return meant, nil
}

func mayBeMarker(class string) bool {
	return grid.IsMissing(class) || grid.SpellWhole(class) == "-1" || unlabelledPattern.MatchString(class)
}

var (
	unlabelledPattern = regexp.MustCompile(`^(?i)(unlabell?ed|<unk>)$`)
	twoCapitals       = regexp.MustCompile(`^\p{Lu}{2}$`)
	capitalised       = regexp.MustCompile(`^\p{Lu}`)
	negative          = regexp.MustCompile(`^-\d`)
)

// isMarker reports whether a class such as NA means "no label" beside the sure classes.
func isMarker(class string, sure []string) (bool, error) {
	numbers := len(sure) > 0 && grid.CountFunc(sure, grid.IsNumeral) == len(sure)
	doubtful := false
	switch {
	case grid.SpellWhole(class) == "-1": // scikit-learn's marker, but a class in -1,1 and in -2,-1,0
		distinct := map[string]bool{}
		for _, class := range sure {
			distinct[grid.SpellWhole(class)] = true
		}
		return len(distinct) > 1 && !slices.ContainsFunc(sure, negative.MatchString), nil
	case class == "-" && slices.Contains(sure, "+"), class == "." && !numbers:
		return false, nil
	case numbers:
	case class == "NA": // North America
		doubtful = slices.ContainsFunc(sure, twoCapitals.MatchString)
	case class == "None": // Python's, or a grade beside Mild and Severe
		doubtful = slices.ContainsFunc(sure, capitalised.MatchString)
	case slices.Contains([]string{"none", "nil", "missing", "unknown"}, strings.ToLower(class)):
		return false, nil // among words, these are classes that people choose
	}
	if doubtful {
		return false, fmt.Errorf("beside %s, the label %s could be a class or mean that there is none; "+
			"`AllClasses` makes it a class, and `Unlabelled: %s` leaves its rows out",
			grid.QuoteSome(sure), grid.Quote(class), class)
	}
	return true, nil
}

func (l *labelList) noteMeanings(written, meant []string, counts []int) {
	g := l.grid
	var respelled grid.Tally
	for i, class := range written {
		switch {
		case meant[i] == "" && slices.Contains(l.opts.Unlabelled, class):
			g.Notef("%s of %s: unlabelled", grid.Plural(counts[i], "row"), grid.Quote(class))
		case meant[i] == "":
			g.Notef("%s of %s: unlabelled; `AllClasses` makes that a class",
				grid.Plural(counts[i], "row"), grid.Quote(class))
		case meant[i] != class:
			respelled.Add(grid.Quote(class) + " as " + grid.Quote(meant[i]))
		}
	}
	for _, class := range l.opts.Unlabelled {
		if !slices.Contains(written, class) {
			g.Notef("no row has the label %s, which `Unlabelled` names", grid.Quote(class))
		}
	}
	respelled.Report(g.Source, "classes that differ only in spelling are one; read")
	grid.NoteCaseTwins(g.Source, "classes", slices.Compact(slices.Sorted(slices.Values(meant))))
}

// vote gives each id the class that most annotators gave it, or none if they tie. The leading rank keeps the result.
func (l *labelList) vote(w *ranks.World) {
	var ids ident.Table
	var votes []map[string]int
	for _, label := range slices.Concat(ranks.Collect(w, l.labels)...) {
		if label.Class == "" && !l.opts.KeepUnlabelled {
			continue
		}
		id := ids.Add(label.ID)
		if int(id) == len(votes) {
			votes = append(votes, map[string]int{})
		}
		if label.Class != "" {
			votes[id][label.Class]++
		}
	}
	l.labels = l.labels[:0]
	var disputed, tied grid.Tally
	for i, id := range ids.IDs() {
		winner := plurality(votes[i])
		switch {
		case winner == "":
			tied.Add(grid.Quote(id))
		case len(votes[i]) > 1:
			disputed.Add(grid.Quote(id))
		}
		if w.Leads() {
			l.labels = append(l.labels, eigenpair.Label{ID: id, Class: winner})
		}
	}
	s := l.grid.Source
	disputed.Report(s, "the annotators dispute "+grid.Plural(disputed.Count, "id")+", and the majority wins")
	tied.Report(s, "the annotators tie on "+grid.Plural(tied.Count, "id")+", left unlabelled")
}

// plurality returns the class with the most votes, or the empty string if there are several.
func plurality(votes map[string]int) (winner string) {
	most := 0
	for class, count := range votes {
		switch {
		case count > most:
			winner, most = class, count
		case count == most:
			winner = ""
		}
	}
	return winner
}
