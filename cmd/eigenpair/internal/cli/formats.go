package cli

import (
	"encoding/binary"
	"image/color"
	"image/png"
	"io"
	"os"
	"regexp"

	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// A format is a sort of file that commands write.
type format struct {
	name string
	// differs says why a file is not an earlier output of this format, or returns "" if it is one.
	differs         func(file *os.File) string
	streams         bool // "-" sends it to standard output
	binary          bool
	readFromFolders bool // such a file within an input folder is part of the data
}

var (
	modelFormat   = &format{name: "a model", differs: unless(isModel, "a model"), binary: true}
	tableFormat   = &format{name: "a table", differs: differsFromResults, streams: true}
	idsFormat     = &format{name: "a table", differs: differsFromIDs}
	reportFormat  = &format{name: "a report", differs: unless(startsLike(reportStart), "an eigenpair report")}
	wordsFormat   = &format{name: "vectors", differs: unless(startsLike(word2vecStart), "word2vec text")}
	encoderFormat = &format{
		name: "an encoder", binary: true,
		differs: unless(startsLike(onnxStart), "an encoder that eigenpair wrote"),
	}
	arrayFormat = &format{
		name: "an array", binary: true,
		differs: unless(isOurArray, "an array that eigenpair wrote, with its ids beside it"),
	}
	parquetFormat = &format{
		name: "Parquet", binary: true, readFromFolders: true,
		differs: unless(isOurParquet, "Parquet that eigenpair wrote"),
	}
	previewFormat = &format{
		name: "a picture", binary: true, readFromFolders: true,
		differs: unless(isPreview, "an earlier preview"),
	}
	// The writer of vectors refuses the extensions that it does not know.
	vectorTableFormat = &format{name: "a table", differs: differsFromResults, streams: true}
	// The server adds to a file of labels, and refuses one that it could not add to.
	labelsFormat = &format{name: "labels", differs: func(*os.File) string { return "" }}
	// The library takes up, sets aside or refuses whatever is in a checkpoint's place.
	checkpointFormat = &format{name: "a checkpoint", differs: func(*os.File) string { return "" }, binary: true}
)

// outputFormats gives the format of an output from its tag and its path.
var outputFormats = map[string]func(path string) *format{
	"model":    func(string) *format { return modelFormat },
	"table":    func(string) *format { return tableFormat },
	"to-label": func(string) *format { return toLabelFormat },
	"report":   func(string) *format { return reportFormat },
	"preview":  func(string) *format { return previewFormat },
	"vectors":  vectorsFormat,
	"labels":   func(string) *format { return labelsFormat },
}

func vectorsFormat(path string) *format {
	switch extension(path) {
	case ".npy":
		return arrayFormat
	case ".parquet":
		return parquetFormat
	case ".vec":
		return wordsFormat
	case ".onnx":
		return encoderFormat
	}
	return vectorTableFormat
}

// objection says why the file at path must not be replaced by one of this format, or returns "".
func (f *format) objection(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return "cannot be read to see what it holds"
	}
	defer file.Close() //nolint:errcheck // it was only read
	return f.differs(file)
}

func unless(matches func(*os.File) bool, what string) func(*os.File) string {
	return func(file *os.File) string {
		if matches(file) {
			return ""
		}
		return "is not " + what
	}
}

var (
	reportStart   = regexp.MustCompile(`(?s)^<!doctype html>.*<title>[^<]* · eigenpair \w+</title>`)
	word2vecStart = regexp.MustCompile(`^\d+ \d+\n`)
	onnxStart     = regexp.MustCompile(`(?s)^\x08.\x12\x09eigenpair`) // the version of the format, and the producer
	arrayStart    = regexp.MustCompile(`(?s)^.NUMPY.{3,4}\{'descr': '<f4', .*'shape': \(\d+, \d+\)`)
	footerStart   = regexp.MustCompile(`(?s)^.{0,16}\x07vectors`) // the name of the schema
)

func startsLike(pattern *regexp.Regexp) func(*os.File) bool {
	return func(file *os.File) bool { return pattern.Match(bytesAt(file, 0)) }
}

// bytesAt returns up to a kilobyte. What cannot be read is left out, and so matches nothing.
func bytesAt(file *os.File, offset int64) []byte {
	data := make([]byte, 1024)
	n, _ := file.ReadAt(data, offset)
	return data[:n]
}

// isModel takes a file of ours whose header is damaged for one too, since nothing can open it.
func isModel(file *os.File) bool {
	metadata, ours := tensorfile.Peek(file)
	return ours && (metadata == nil || metadata["format"] == "eigenpair")
}

func isOurArray(file *os.File) bool {
	return exists(dataset.IDsPath(file.Name())) && arrayStart.Match(bytesAt(file, 0))
}

func isOurParquet(file *os.File) bool {
	const tailSize = 8 // the footer's length, and the magic number
	end, err := file.Seek(-tailSize, io.SeekEnd)
	tail := bytesAt(file, end)
	if err != nil || len(tail) != tailSize || string(tail[4:]) != "PAR1" {
		return false
	}
	return footerStart.Match(bytesAt(file, end-int64(binary.LittleEndian.Uint32(tail))))
}

// isPreview knows one by its layout: nine columns of equal width, with white between them and above.
func isPreview(file *os.File) bool {
	const columns, margin, gaps = 9, 4, 68
	picture, err := png.Decode(file)
	if err != nil {
		return false
	}
	size := picture.Bounds().Size()
	if size.X <= gaps || (size.X-gaps)%columns != 0 {
		return false
	}
	isWhite := func(x, y int) bool { return color.Gray16Model.Convert(picture.At(x, y)) == color.White }
	firstGap := margin + (size.X-gaps)/columns
	for x := range size.X {
		if !isWhite(x, 0) {
			return false
		}
	}
	for y := range size.Y {
		if !isWhite(firstGap, y) {
			return false
		}
	}
	return true
}
