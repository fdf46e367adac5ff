package dataset

import (
	"errors"
	"io"

	"github.com/eigenpair/eigenpair"
)

var errParquet = errors.New("reading and writing Parquet is not available yet")

func isParquet(s *source) bool                         { return s.startsWith("PAR1\x15") }
func openParquet(*source) (*grid, error)               { return nil, errParquet }
func openParquetFolder(*source) (*grid, error)         { return nil, errParquet }
func writeParquet(io.Writer, *eigenpair.Vectors) error { return errParquet }
