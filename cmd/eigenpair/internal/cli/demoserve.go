package cli

import (
	"cmp"
	"io"
	"net"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/server"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

// demoServeFlags let the demo end by serving its model.
type demoServeFlags struct {
	Serve  bool   `help:"Then serve the digits, to explore and label them in a browser."`
	Listen string `placeholder:"HOST:PORT" help:"Where to listen, with --serve (default: 127.0.0.1:8080)."`
}

// listen returns nil unless the demo is to serve.
func (f demoServeFlags) listen() (net.Listener, error) {
	switch {
	case f.Serve:
		return listen(cmp.Or(f.Listen, defaultAddress))
	case f.Listen != "":
		return nil, usage("--listen is for --serve")
	}
	return nil, nil
}

// serve shows the digits as images. The page's labels have a file of their own, which later demos leave alone.
func (d *demoCommand) serve(c *console, listener net.Listener, result *reply.Demo) error {
	command := serveCommand{Model: d.path("digits.model"), Labels: d.path("my-labels.csv")}
	table, err := dataset.ReadTable(c.ctx, d.path("digits.csv"), dataset.Options{})
	if err != nil {
		return err
	}
	const side, darkest = 8, 16
	images := &eigenpair.Images{IDs: table.IDs, Shape: eigenpair.Shape{Height: side, Width: side, Channels: 1}}
	for _, ink := range table.Values {
		images.Pixels = append(images.Pixels, byte(255-255*ink/darkest))
	}
	command.pictures = server.PicturesOf(images)
	if !exists(command.Labels) {
		if err := d.writeFirstLabels(c, command.Labels); err != nil {
			return err
		}
	}
	return command.serve(c, listener, func(address string) error {
		result.URL = address
		return c.show(result, func(p *page) {
			d.describe(p, result, c.Seed)
			p.line("")
			p.line("Open %s to explore and label the digits. Ctrl-C stops the server.", address)
		})
	})
}

// writeFirstLabels gives one label of each digit, so that each has its key from the start.
func (d *demoCommand) writeFirstLabels(c *console, path string) error {
	labels, err := dataset.ReadLabels(c.ctx, d.path("labels.csv"), dataset.Options{})
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(out io.Writer) error {
		w := sheet.NewWriter(out, ',')
		w.Row("id", "label")
		seen := map[string]bool{}
		for _, label := range labels {
			if !seen[label.Class] {
				w.Row(label.ID, label.Class)
			}
			seen[label.Class] = true
		}
		return w.Flush()
	})
}
