package labels

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/probe"
)

// Task is the labels of a probe, and those of its test, as examples.
type Task struct {
	Classes []string // the learned ones, and then those that only the test has
	Learned int      // the number of learned classes
	Train   Examples
	Test    Examples        // those without a vector come last
	Repeats []probe.Example // the test's things that equal a learned one, which are not scored

	multiple bool
}

// Examples has one example for each labelled thing.
type Examples struct {
	List []probe.Example
	Keys []uint64 // of the examples that have a vector; nil if all are distinct
}

// NewTask takes the labels to learn from. An example's item is itemAt of its position.
func NewTask(train *Set, itemAt func(position int) int, multiple bool) *Task {
	t := &Task{Classes: slices.Clone(train.Classes), Learned: len(train.Classes), multiple: multiple}
	t.Train = t.examplesOf(train, itemAt)
	return t
}

// classIndex numbers a class, as a new one if need be.
func (t *Task) classIndex(class string) int {
	if index := slices.Index(t.Classes, class); index >= 0 {
		return index
	}
	t.Classes = append(t.Classes, class)
	return len(t.Classes) - 1
}

func (t *Task) examplesOf(set *Set, itemAt func(position int) int) (examples Examples) {
	classes := make([]int, len(set.Classes))
	for c, class := range set.Classes {
		classes[c] = t.classIndex(class)
	}
	last := int32(0)
	for _, member := range set.Members {
		last = max(last, member.Position)
	}
	ordinal := make([]int32, last+1) // in the list, from 1
	for _, member := range set.Members {
		if ordinal[member.Position] == 0 {
			examples.List = append(examples.List, probe.Example{Item: itemAt(int(member.Position))})
			ordinal[member.Position] = int32(len(examples.List))
			if set.Keys != nil {
				examples.Keys = append(examples.Keys, set.Keys[member.Position])
			}
		}
		example := &examples.List[ordinal[member.Position]-1]
		example.Classes = append(example.Classes, classes[member.Class])
	}
	return examples
}

// SetTest takes the labels to score on.
func (t *Task) SetTest(test *Set, itemAt func(position int) int, notes *fault.Notes) error {
	learned := map[uint64]bool{}
	for _, key := range t.Train.Keys {
		learned[key] = true
	}
	all := t.examplesOf(test, itemAt)
	for i, example := range all.List {
		switch {
		case all.Keys == nil:
			t.Test.List = append(t.Test.List, example)
		case learned[all.Keys[i]]:
			t.Repeats = append(t.Repeats, example)
		default:
			t.Test.List = append(t.Test.List, example)
			t.Test.Keys = append(t.Test.Keys, all.Keys[i])
		}
	}
	if err := t.addUnknown(test.Unknown, notes); err != nil {
		return err
	}
	if unseen := t.Classes[t.Learned:]; len(unseen) > 0 {
		notes.Addf("classes that only the test has cannot be predicted, and count as errors: %s",
			fault.Examples(unseen))
	}
	return nil
}

// addUnknown adds an example without a vector for each id of the test that the model lacks.
func (t *Task) addUnknown(unknown []Label, notes *fault.Notes) error {
	var ids []string
	index := map[string]int{}
	for _, label := range unknown {
		if _, seen := index[label.ID]; !seen {
			ids = append(ids, label.ID)
			index[label.ID] = len(t.Test.List)
			t.Test.List = append(t.Test.List, probe.Example{Item: probe.NoItem})
		}
		example := &t.Test.List[index[label.ID]]
		class := t.classIndex(label.Class)
		switch {
		case len(t.Classes) > 2*MaxClasses:
			return fault.Limitf("the labels have more than the limit of %d classes", MaxClasses)
		case slices.Contains(example.Classes, class):
		case len(example.Classes) > 0 && !t.multiple:
			return fault.Errorf("%q has two labels; only probe `MultiLabel` takes that", label.ID)
		default:
			example.Classes = append(example.Classes, class)
		}
	}
	if len(ids) > 0 {
		notes.Addf("the model lacks %d of the test's ids, which count as errors: %s", len(ids), fault.Examples(ids))
	}
	return nil
}

// TestTrials returns how many independent trials the test is worth.
func (t *Task) TestTrials() float64 { return trials(t.Test.Keys, len(t.Test.List)) }

// FoldTrials returns how many independent trials cross-validation on some examples is worth. Two near
// things each predict the other's label, so outcomes come in pairs, which can double the variance.
func (t *Task) FoldTrials(examples []int) float64 {
	return trials(t.KeysOf(examples), len(examples)) / 2
}

// KeysOf returns those of some examples, or nil if all things are distinct.
func (t *Task) KeysOf(examples []int) (keys []uint64) {
	if t.Train.Keys != nil {
		for _, example := range examples {
			keys = append(keys, t.Train.Keys[example])
		}
	}
	return keys
}

// trials returns the effective size of count things. Those beyond the keys are distinct.
func trials(keys []uint64, count int) float64 {
	keys = slices.Clone(keys)
	for distinct := range count - len(keys) {
		keys = append(keys, uint64(distinct))
	}
	return equal.EffectiveSize(keys)
}

// SingleClasses returns the learned classes that have one label, equal things aside, in order of name.
func (t *Task) SingleClasses() (single []string) {
	for class, size := range probe.DistinctCounts(t.Train.List, t.Train.Keys, t.Learned) {
		if size == 1 {
			single = append(single, t.Classes[class])
		}
	}
	slices.Sort(single)
	return single
}

// Shared returns the positions that both sets label, once each, among so many things.
func Shared(first, second *Set, things int) (shared []int) {
	inFirst := make([]bool, things)
	for _, member := range first.Members {
		inFirst[member.Position] = true
	}
	for _, member := range second.Members {
		if inFirst[member.Position] {
			shared = append(shared, int(member.Position))
			inFirst[member.Position] = false
		}
	}
	return shared
}
