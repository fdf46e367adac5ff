package tensorfile

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
)

func TestRanksWriteTheBytesOfOneProcess(t *testing.T) {
	text := make([]byte, 2*chunkSize+12345)
	metadata := map[string]string{"key": "value"}
	_, _ = rand.NewChaCha8([32]byte{}).Read(text) // it never fails
	numbers := []float64{1, 2, 3, 4}              // fewer rows than ranks
	path := filepath.Join(t.TempDir(), "shared")
	err := rankstest.Run(t, 3, func(w *ranks.World) error {
		lo, hi := ranks.Even(w, len(text)).Own(w)
		first, end := ranks.Even(w, 2).Own(w)
		own := []Tensor{Of("text", text[lo:hi]), Of("numbers", numbers[2*first:2*end], end-first, 2)}
		return Save(w, path, metadata, own)
	})
	got, _ := os.ReadFile(path)
	if err != nil || !bytes.Equal(got, encode(t, metadata, Of("text", text), Of("numbers", numbers, 2, 2))) {
		t.Fatalf("the files differ; the error is %v", err)
	}

	got[chunkSize+1]++
	err = rankstest.Run(t, 3, func(w *ranks.World) error {
		_, err := OpenShard(w, bytes.NewReader(got), int64(len(got)))
		return w.Agree(err)
	})
	wantFormatError(t, err, "bytes 4194304 to")
}
