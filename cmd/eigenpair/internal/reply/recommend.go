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
