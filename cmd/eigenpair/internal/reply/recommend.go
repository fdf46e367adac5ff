package reply

import "github.com/eigenpair/eigenpair"

// Captions has the title, text or cells of the ids that a reply names.
type Captions map[string]string

// Add keeps a caption, unless it is empty.
func (c *Captions) Add(id, caption string) {
	if caption == "" {
		return
	}
	if *c == nil {
		*c = Captions{}
	}
	(*c)[id] = caption
}

// Recommend lists the best items for some ids.
type Recommend struct {
	*eigenpair.Recommendations
	Captions Captions `json:"captions,omitempty"`
}

// RecommendFile is the reply of recommend when the lists go to a file.
type RecommendFile struct {
	IDs    int      `json:"ids"`
	Output string   `json:"output"`
	Notes  []string `json:"notes"`
}

// PairsFile is the reply of recommend when it scores pairs.
type PairsFile struct {
	Pairs  int      `json:"pairs"`
	Output string   `json:"output"`
	Notes  []string `json:"notes"`
}

// Tuned is the reply of recommend when it only saves the tuned model.
type Tuned struct {
	Recommender *eigenpair.RecommenderInfo `json:"recommender"`
	Output      string                     `json:"output"`
}

// NewSimilar returns the reply of similar. An id's caption may be empty.
func NewSimilar(lists []eigenpair.Neighbors, captionOf func(id string) string) *Similar {
	result := &Similar{Lists: lists}
	for _, list := range lists {
		result.Captions.Add(list.ID, captionOf(list.ID))
		for _, neighbor := range list.Neighbors {
			result.Captions.Add(neighbor.ID, captionOf(neighbor.ID))
		}
	}
	return result
}

// Caption adds the captions of the listed items, and of their reasons.
func (r *Recommend) Caption(captionOf func(id string) string) {
	for _, list := range r.Lists {
		for _, item := range list.Items {
			for _, id := range append([]string{item.ID}, item.Because...) {
				r.Captions.Add(id, captionOf(id))
			}
		}
	}
}
