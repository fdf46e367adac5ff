package cli

import (
	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

// captionFlag is for the commands that show things beside their ids.
type captionFlag struct {
	Data string `placeholder:"FILE" predictor:"file" file:"in" help:"Show each thing's title, text or cells."`
}

// captions reads those of one side of a model by the given flags, or returns nil if there is no file.
func (f captionFlag) captions(
	c *console, model *eigenpair.Model, on eigenpair.Side, reading dataFlags,
) (*dataset.Captions, error) {
	if f.Data == "" {
		return nil, nil
	}
	options, err := reading.optionsFor(c, f.Data, nil)
	if err != nil {
		return nil, err
	}
	return dataset.ReadCaptions(c.ctx, f.Data, model, on, options)
}

// brief cuts a caption short for the screen.
func brief(caption string) string {
	const most = 80
	if letters := []rune(caption); len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return caption
}
