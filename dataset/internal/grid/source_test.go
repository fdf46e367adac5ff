package grid

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
)

func TestShortReadsDoNotMoveARanksPortion(t *testing.T) {
	_ = rankstest.Run(t, 1, func(w *ranks.World) error {
		s := &Source{Ctx: t.Context(), Portion: Portion{World: w}}
		n, err := (meter{iotest.OneByteReader(strings.NewReader("abcde")), s}).Read(make([]byte, 4))
		if n != 4 || err != nil || s.done != 4 {
			t.Errorf("read %d bytes, counted %d, and got the error %v", n, s.done, err)
		}
		return nil
	})
}
