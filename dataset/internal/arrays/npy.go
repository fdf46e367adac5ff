package arrays

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

const (
	npyMagic          = "\x93NUMPY"
	npyAlignment      = 64
	maxNpyHeaderBytes = 1 << 16
	maxDimensions     = 32
)

// The header of a .npy file is a Python dictionary with these three keys.
var (
	npyType  = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)(b1|[iu][1248]|f[248]|[US][1-9]\d{0,5})['"]`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\dL,\s]*)\)`)
)

// IsNpy reports whether the file starts as a .npy file does.
func IsNpy(s *grid.Source) bool { return s.StartsWith(npyMagic) }

// OpenNpy gives a row for each index of the first dimension.
func OpenNpy(s *grid.Source) (*grid.Grid, error) {
	h, err := parseNpyHeader(s.In)
	if err != nil {
		return nil, err
	}
	return openArray(s, "NumPy", h.element, h.dims, h.columnMajor)
}

type npyHeader struct {
	element
	dims        []int
	columnMajor bool
}

func parseNpyHeader(in io.Reader) (h npyHeader, err error) {
	header, err := readNpyHeader(in)
	if err != nil {
		return h, err
	}
	dtype := npyType.FindStringSubmatch(header)
	order := npyOrder.FindStringSubmatch(header)
	dims := npyShape.FindStringSubmatch(header)
	if order == nil || dims == nil {
		return h, errors.New("the .npy header is damaged")
	}
	if dtype == nil {
		return h, errors.New("the array's dtype is not a real number, a boolean or a fixed-length string; " +
			"convert it with astype")
	}
	h.dims, err = grid.ParseSizes(strings.Fields(strings.NewReplacer(",", " ", "L", "").Replace(dims[1])))
	if err != nil {
		return h, err
	}
	if len(h.dims) > maxDimensions {
		return h, fault.Limitf("the header claims more dimensions than the limit of %d", maxDimensions)
	}
	h.columnMajor = order[1] == "True"
	h.element = element{Kind: dtype[2][0], order: binary.LittleEndian}
	h.Size, _ = strconv.Atoi(dtype[2][1:]) // the pattern allows only digits
	if h.Kind == 'U' {
		h.Size *= 4
	}
	if dtype[1] == ">" {
		h.order = binary.BigEndian
	}
	return h, nil
}

func readNpyHeader(in io.Reader) (string, error) {
	var start [len(npyMagic) + 2]byte
	if _, err := io.ReadFull(in, start[:]); err != nil {
		return "", err
	}
	version := start[len(npyMagic)]
	if version < 1 || version > 3 {
		return "", fmt.Errorf("version %d of the .npy format is not known", version)
	}
	var length [4]byte // version 1 has only two
	if _, err := io.ReadFull(in, length[:min(2*version, 4)]); err != nil {
		return "", err
	}
	size := binary.LittleEndian.Uint32(length[:])
	if size > maxNpyHeaderBytes {
		return "", fault.Limitf("the header claims to be %d bytes long, more than the limit of %d",
			size, maxNpyHeaderBytes)
	}
	header := make([]byte, size)
	_, err := io.ReadFull(in, header)
	return string(header), err
}

// WriteNpy writes the vectors as an array of float32.
func WriteNpy(w io.Writer, v *eigenpair.Vectors) error {
	block := []byte(npyMagic + "\x01\x00")
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", len(v.IDs), v.K)
	unpadded := len(block) + 2 + len(header) + 1
	header += strings.Repeat(" ", npyAlignment-unpadded%npyAlignment) + "\n"
	block = append(binary.LittleEndian.AppendUint16(block, uint16(len(header))), header...)
	if _, err := w.Write(block); err != nil {
		return err
	}
	for values := range slices.Chunk(v.Values, grid.BlockBytes/4) {
		block = block[:0]
		for _, value := range values {
			block = binary.LittleEndian.AppendUint32(block, math.Float32bits(value))
		}
		if _, err := w.Write(block); err != nil {
			return err
		}
	}
	return nil
}
