package eigenpair

import "slices"

// IDs returns the ids of one side, in the model's order, and which side that is. The zero Side is the one that
// the model is about: the messages of text, the rows of a table, and otherwise the items.
func (m *Model) IDs(on Side) (_ []string, _ Side, err error) {
	defer publish(&err)
	c, err := m.kind.collection(m, on)
	if err != nil {
		return nil, "", err
	}
	return slices.Clone(c.IDs), c.side, nil
}
