package reply

import (
	"slices"

	"github.com/eigenpair/eigenpair"
)

// Clusters is the reply of cluster.
type Clusters struct {
	*eigenpair.Clustering
	// Captions holds those of the ids that the clusters name, if there are any.
	Captions map[string]string `json:"captions,omitempty"`
}

// NewClusters takes a function that returns an id's caption, or the empty string.
func NewClusters(clustering *eigenpair.Clustering, caption func(id string) string) *Clusters {
	reply := &Clusters{clustering, map[string]string{}}
	for _, cluster := range clustering.Clusters {
		ids := cluster.Examples
		if clustering.MarkedBy == eigenpair.MarkMembers {
			ids = slices.Concat(ids, cluster.Marks)
		}
		for _, id := range ids {
			if text := caption(id); text != "" {
				reply.Captions[id] = text
			}
		}
	}
	return reply
}
