package dataset

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/images"
	"github.com/eigenpair/eigenpair/dataset/internal/parquet"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
)

// splitFolder matches the names of the folders that divide a data set, and are no classes.
var splitFolder = regexp.MustCompile(
	`^(?i)(.*[-_ ])?(train(ing)?|val|valid|validation|dev|test(ing)?|eval|holdout)([-_ ]?(set|data|images|\d+))?$`)

// readFolderLabels gives each image or text file the name of the sub-folder that it is in, or below.
// It returns nil if the folder holds neither.
func readFolderLabels(s *grid.Source) ([]eigenpair.Label, error) {
	files, noun := images.In(s), "image"
	texts := text.In(s)
	if len(texts) > 2*len(files) && !parquet.IsFolder(s) {
		files, noun = texts, "text file"
	}
	if len(files) == 0 {
		return nil, nil
	}
	if err := refuseOptions(s, "a folder of classes", rowOptions...); err != nil {
		return nil, err
	}
	paths := make([][]string, len(files))
	for i, file := range files {
		paths[i] = strings.Split(file.ID, "/")
	}
	depth := classDepth(paths)
	var labels []eigenpair.Label
	var loose grid.Tally
	for i, file := range files {
		if depth < len(paths[i])-1 {
			labels = append(labels, eigenpair.Label{ID: file.ID, Class: paths[i][depth]})
		} else {
			loose.Add(grid.Quote(file.ID))
		}
	}
	switch {
	case labels == nil && depth == 0:
		return nil, errors.New("the " + noun + "s are in no sub-folders, whose names would be their classes")
	case labels == nil:
		return nil, errors.New("its folders split the data, and hold no sub-folders whose names would be the classes")
	case depth == 0:
		s.Notef("%s, labelled by their sub-folders", grid.Plural(len(labels), noun))
	default:
		s.Notef("%s, labelled by the sub-folders below %s, which are no classes",
			grid.Plural(len(labels), noun), grid.QuoteSome(foldersAt(paths, depth-1)))
	}
	loose.Report(s, noun+"s in no sub-folder are unlabelled")
	return labels, nil
}

// classDepth returns the level of the folders that are classes. It is below folders such as train and
// val, and below one that only wraps the others.
func classDepth(paths [][]string) int {
	for depth := 0; ; depth++ {
		folders, below := foldersAt(paths, depth), foldersAt(paths, depth+1)
		splits := grid.CountFunc(folders, splitFolder.MatchString)
		wraps := len(folders) == 1 && len(below) > 1
		divides := splits > 1 && splits == len(folders) || 2*splits > len(folders) && len(below) > 1
		if !wraps && !divides {
			return depth
		}
	}
}

// foldersAt returns the distinct names of the folders at one level of the paths.
func foldersAt(paths [][]string, depth int) []string {
	var names []string
	for _, path := range paths {
		if depth < len(path)-1 {
			names = append(names, path[depth])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
