package dataset

import (
	"errors"
	"regexp"
	"slices"

	"github.com/eigenpair/eigenpair/dataset/internal/arrays"
	"github.com/eigenpair/eigenpair/dataset/internal/graphs"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/images"
	"github.com/eigenpair/eigenpair/dataset/internal/parquet"
	"github.com/eigenpair/eigenpair/dataset/internal/records"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/dataset/internal/workbook"
)

// A fileFormat is one kind of file that can be seen as rows of cells.
type fileFormat struct {
	matches func(*grid.Source) bool // it may peek at the content, but takes none
	open    func(*grid.Source) (*grid.Grid, error)
}

// formats is tried in order. Folders come first, so that the others may count on content.
var formats = []fileFormat{
	{parquet.IsFolder, parquet.OpenFolder},
	{text.IsFolder, text.OpenFolder},
	{images.IsFolder, refuse("a folder of images, which need `ReadTable` `Noise: SIGMA`, or an encoder from train")},
	{isFolder, refuse("a folder, and it holds no images and no .parquet files; one of text files wants `ReadText`")},

	{parquet.IsFile, parquet.OpenFile},
	{arrays.IsNpy, arrays.OpenNpy},
	{arrays.IsIDX, arrays.OpenIDX},
	{arrays.IsNpz, arrays.OpenNpz},
	{arrays.IsBinaryWord2vec, arrays.OpenBinaryWord2vec},
	{workbook.Is, workbook.Open},
	{startsWith("PK\x03\x04"), refuse("a zip archive, or a spreadsheet but not .xlsx; unpack it, or save it as CSV")},
	{startsWith("\xd0\xcf\x11\xe0"), refuse("an old or encrypted Excel workbook; save it as .xlsx or CSV")},
	{startsWith("\xfd7zXZ"), refuse("compressed with xz; unpack it, or use gzip, zstd or bzip2")},
	{startsWith("\xba\x16\x4f\x2f"), refuse("a fastText model; give the .vec file that goes with it")},
	{startsWith("ARROW1\x00"), refuse("an Arrow or Feather file; save it as Parquet")},
	{startsWith("\x89HDF"), refuse("an HDF5 file; save the array as .npy")},

	{arrays.IsMatrixMarket, arrays.OpenMatrixMarket},
	{arrays.IsWord2vec, arrays.OpenWord2vec},
	{arrays.IsLibsvm, arrays.OpenLibsvm},
	{graphs.IsGraphML, graphs.OpenGraphML},
	{graphs.IsGML, graphs.OpenGML},
	{records.IsJSONLines, records.OpenJSONLines},
	{text.IsEdgeList, text.OpenEdgeList},
	{textMatches(`^\s*(\[\s*)?\{\s*"`), refuse("one JSON document, not JSON lines; " +
		"write a record on each line, as jq -c '.[]' or pandas' to_json(orient='records', lines=True) does")},
	{textMatches(graphs.XMLRoot("gexf")), refuse("a GEXF graph; export it from Gephi as GraphML, " +
		"or run networkx.write_graphml(networkx.read_gexf(IN), OUT)")},
	{textMatches(`(?i)^\s*(%.*\s+|\*network\b.*\s+)*\*vertices[ \t]+\d`), refuse("a Pajek network; " +
		"run networkx.write_weighted_edgelist(networkx.read_pajek(IN), OUT, delimiter='\\t')")},
	{textMatches(`(?i)^\s*(%.*\s+)*@relation[ \t].*\s+(%.*\s+)*@attribute\s`), refuse("an ARFF table; save it " +
		"from Weka as CSV, or run pandas.DataFrame(scipy.io.arff.loadarff(IN)[0]).to_parquet(OUT)")},
}

// openFormat opens a source by the first format that matches, or else as delimited text.
func openFormat(s *grid.Source) (*grid.Grid, error) {
	at := slices.IndexFunc(formats, func(f fileFormat) bool { return f.matches(s) })
	if at < 0 {
		return text.Open(s)
	}
	g, err := formats[at].open(s)
	if err != nil {
		return nil, err
	}
	if s.Purpose.Divides() {
		g.TakeSample() // the meaning of these rows depends on what they hold
	}
	return g, refuseTextOptions(g)
}

func isFolder(s *grid.Source) bool { return s.Folder != nil }

// startsWith matches the files that start with these bytes.
func startsWith(magic string) func(*grid.Source) bool {
	return func(s *grid.Source) bool { return s.StartsWith(magic) }
}

// textMatches matches the text files whose start matches a regular expression.
func textMatches(pattern string) func(*grid.Source) bool {
	start := regexp.MustCompile(pattern)
	return func(s *grid.Source) bool { return start.MatchString(s.Head()) }
}

// refuse stands for the opening of a format that is not read. It says what the file is, and what to do.
func refuse(what string) func(*grid.Source) (*grid.Grid, error) {
	return func(*grid.Source) (*grid.Grid, error) { return nil, errors.New("this is " + what) }
}
