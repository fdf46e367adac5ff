package probe

import "context"

// EachFold calls use with the examples of each fold in turn, and with a classifier that was
// tuned on, and fitted to, the other folds alone. An example that is the only one of its
// class is in no fold. The problem must have no Graph.
func (t *Trainer) EachFold(ctx context.Context, use func(classifier *Classifier, examples []int) error) error {
	for fold, members := range t.folds[:foldCount] {
		classifier, err := t.fit(ctx, allFolds.without(fold))
		if err == nil {
			err = use(classifier, members)
		}
		if err != nil {
			return err
		}
		t.report("cross-validating", fold+1, foldCount)
	}
	return nil
}
