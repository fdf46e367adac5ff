package eigenpair_test

import (
	"fmt"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// gridOf joins each cell, numbered row by row, with the next in its row and in its column.
func gridOf(rows, cols int) *eigenpair.Pairs {
	return joined(rows*cols, func(join func(a, b int)) {
		for x := range rows * cols {
			if (x+1)%cols != 0 {
				join(x, x+1)
			}
			if x+cols < rows*cols {
				join(x, x+cols)
			}
		}
	})
}

// windowsOf has a group for each three consecutive items.
func windowsOf(items int) *eigenpair.Groups {
	g := &eigenpair.Groups{GroupIDs: numberedIDs("g", items-2), ItemIDs: numberedIDs("i", items)}
	for group := range int32(items - 2) {
		g.Group = append(g.Group, group, group, group)
		g.Item = append(g.Item, group, group+1, group+2)
	}
	return g
}

func TestTeleportIsChosenFromTheGraph(t *testing.T) {
	network, _ := communities(600)
	for name, c := range map[string]struct {
		input    eigenpair.Input
		teleport float64
	}{
		"a network":           {network, 0.1},
		"groups":              {topicalGroups(100, 160), 0.1},
		"a chain":             {separatePaths(200), 0},
		"a small sheet":       {gridOf(20, 24), 0},
		"a chain of groups":   {windowsOf(200), 0},
		"a chain and islands": {separatePaths(400, 2, 2, 3), 1e-3},
	} {
		t.Run(name, func(t *testing.T) {
			options, l := eigenpair.EmbedOptions{K: 3}, listed(t, c.input)
			shared := must(eigenpair.Load(must(l.embed(t, 3, options, nil))(t)))(t)
			defer shared.Close() //nolint:errcheck // it was only read
			for _, info := range []eigenpair.Info{modelToProbe(t, c.input, options).Info(), shared.Info()} {
				if info.Teleport != c.teleport {
					t.Errorf("the teleport is %g, want %g", info.Teleport, c.teleport)
				}
				wantNote(t, info.Notes, fmt.Sprintf("is %g; the usual 0.1", c.teleport), c.teleport != 0.1)
			}
		})
	}
}
