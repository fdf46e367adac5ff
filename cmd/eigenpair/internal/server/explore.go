package server

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// The lengths of the page's lists.
const (
	shownResults  = 50
	shownExamples = 5
)

// A listing is the reply of the routes that list things.
type listing struct {
	Things []card `json:"things"`
	Total  int    `json:"total"`
}

func (*Server) layout(r *request) (any, error) {
	plane, err := r.plane.poll()
	if err != nil {
		return nil, err
	}
	return &struct {
		X []float32 `json:"x"`
		Y []float32 `json:"y"`
	}{plane.X, plane.Y}, nil
}

// A colouring puts each point of the map in a group.
type colouring struct {
	Of     []int         `json:"of"` // −1 for none
	Groups []colourGroup `json:"groups"`
}

type colourGroup struct {
	Name     string `json:"name"`
	Size     int    `json:"size"`
	Examples []card `json:"examples,omitempty"`
}

func (s *Server) colours(r *request) (any, error) {
	v := s.view(r)
	switch by := r.query.Get("by"); {
	case by == "cluster":
		return v.byCluster()
	case by == "label", by == "prediction" && v.predictions == nil:
		return v.byClass(func(at int) string { return v.classOf[v.shown.ids[at]] }), nil
	case by == "prediction":
		return v.byClass(func(at int) string { return v.predictions[at].Label }), nil
	}
	return nil, malformed("by is cluster, label or prediction")
}

func (v view) byCluster() (*colouring, error) {
	clustering, err := v.clusters.poll()
	if err != nil {
		return nil, err
	}
	result := &colouring{Of: clustering.Of}
	bare := view{snapshot: v.snapshot} // the page keeps this reply while labels change
	for i, cluster := range clustering.Clusters {
		group := colourGroup{Name: v.nameOf(clustering, i), Size: cluster.Size}
		most := shownExamples
		if v.Pictures == nil {
			most = 3
		}
		for _, id := range cluster.Examples[:min(len(cluster.Examples), most)] {
			group.Examples = append(group.Examples, bare.brief(v.shown.side, id))
		}
		result.Groups = append(result.Groups, group)
	}
	return result, nil
}

// nameOf names a cluster. The pixels that mark one of images would tell people nothing.
func (v view) nameOf(clustering *eigenpair.Clustering, i int) string {
	cluster := clustering.Clusters[i]
	if v.Pictures != nil || cluster.Name == "" {
		return "cluster " + strconv.Itoa(i)
	}
	return cluster.Name
}

// byClass lists the largest class first.
func (v view) byClass(classAt func(at int) string) *colouring {
	sizes := map[string]int{}
	for at := range v.shown.ids {
		sizes[classAt(at)]++
	}
	delete(sizes, "")
	result := &colouring{Of: make([]int, len(v.shown.ids)), Groups: []colourGroup{}}
	for name, size := range sizes {
		result.Groups = append(result.Groups, colourGroup{Name: name, Size: size})
	}
	slices.SortFunc(result.Groups, func(a, b colourGroup) int {
		return cmp.Or(b.Size-a.Size, strings.Compare(a.Name, b.Name))
	})
	numbers := map[string]int{"": -1}
	for i, group := range result.Groups {
		numbers[group.Name] = i
	}
	for at := range result.Of {
		result.Of[at] = numbers[classAt(at)]
	}
	return result
}

// search lists the things of that very id, and then those whose id and caption hold all of the words.
func (s *Server) search(r *request) (any, error) {
	v := s.view(r)
	text := ident.Clean(r.query.Get("q"))
	words := strings.Fields(strings.ToLower(text))
	result := &listing{Things: []card{}}
	add := func(side eigenpair.Side, id string) {
		if result.Total++; result.Total <= shownResults {
			result.Things = append(result.Things, v.brief(side, id))
		}
	}
	for _, c := range r.catalogues() {
		if _, known := c.find(text); known {
			add(c.side, text)
		}
	}
	for _, c := range r.catalogues() {
		for at, searched := range c.searched() {
			lacks := func(word string) bool { return !strings.Contains(searched, word) }
			if c.ids[at] != text && !slices.ContainsFunc(words, lacks) {
				add(c.side, c.ids[at])
			}
		}
	}
	return result, nil
}

// named returns the thing that the parameters id and on name or, for a point of the map, at.
func (r *request) named() (side eigenpair.Side, id string, err error) {
	if at, err := strconv.Atoi(r.query.Get("at")); err == nil && at >= 0 && at < len(r.shown.ids) {
		return r.shown.side, r.shown.ids[at], nil
	}
	if side, err = r.chosenSide(); err != nil {
		return "", "", err
	}
	for _, c := range r.catalogues() {
		if at, known := c.find(r.query.Get("id")); known && c.side == side {
			return side, c.ids[at], nil
		}
	}
	return "", "", refuse(http.StatusNotFound, "the model has no %q", r.query.Get("id"))
}

func (s *Server) thing(r *request) (any, error) {
	side, id, err := r.named()
	if err != nil {
		return nil, err
	}
	v := s.view(r)
	c := v.whole(side, id)
	if c.At >= 0 && r.clusters.peek() && r.clusters.err == nil {
		c.Cluster = v.nameOf(r.clusters.result, r.clusters.result.Of[c.At])
	}
	return &c, nil
}

// points gives the cards of some points of the map, to be written beside them.
func (s *Server) points(r *request) (any, error) {
	places, err := r.ids("at", maxThings)
	v, result := s.view(r), &listing{Things: []card{}}
	for _, place := range places {
		if at, err := strconv.Atoi(place); err == nil && at >= 0 && at < len(r.shown.ids) {
			result.Things = append(result.Things, v.brief(r.shown.side, r.shown.ids[at]))
		}
	}
	return result, err
}

func (s *Server) neighbors(r *request) (any, error) {
	side, id, err := r.named()
	if err != nil {
		return nil, err
	}
	if _, err := r.index.poll(); err != nil {
		return nil, err
	}
	lists, err := r.model.Similar(r.ctx, []string{id}, eigenpair.SimilarOptions{On: side})
	if err != nil {
		return nil, err
	}
	v, result := s.view(r), &listing{Things: []card{}}
	for _, neighbor := range lists[0].Neighbors {
		c := v.whole(side, neighbor.ID)
		c.Score = &neighbor.Score
		result.Things = append(result.Things, c)
	}
	return result, nil
}

// recommendations are those for a group, for an item of a graph, or for a new basket that holds one item.
func (s *Server) recommendations(r *request) (any, error) {
	side, id, err := r.named()
	if err != nil {
		return nil, err
	}
	model, err := r.recommender.poll()
	if err != nil {
		return nil, err
	}
	recommend := model.Recommend
	isBasket := side == eigenpair.SideItems && r.other != nil
	if isBasket {
		recommend = model.RecommendFor
	}
	lists, err := recommend(r.ctx, []string{id}, eigenpair.RecommendOptions{WithoutBecause: isBasket})
	if err != nil {
		return nil, err
	}
	v, result := s.view(r), &listing{Things: []card{}}
	for _, item := range lists.Lists[0].Items {
		c := v.brief(eigenpair.SideItems, item.ID)
		for _, reason := range item.Because {
			c.Because = append(c.Because, cmp.Or(v.brief(eigenpair.SideItems, reason).Line, reason))
		}
		result.Things = append(result.Things, c)
	}
	return result, nil
}
