package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/server"
	"github.com/eigenpair/eigenpair/internal/fault"
)

const defaultAddress = "127.0.0.1:8080"

// tokenVariable is not a flag, since other users of a machine can read a command line.
const tokenVariable = "EIGENPAIR_TOKEN"

type serveCommand struct {
	Model  string `arg:"" predictor:"file" file:"in"`
	Listen string `placeholder:"HOST:PORT"`
	Labels string `placeholder:"FILE" predictor:"file" file:"labels"`
	captionFlag
	sideFlag
	layerFlag
	dataFlags

	pictures server.Pictures // in place of the data's
}

func (serveCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":  "A model file. It is loaded again whenever it is replaced.",
		"listen": "Where to listen (default: 127.0.0.1:8080). Beyond loopback, " + tokenVariable + " must be set.",
		"labels": "Keep the page's labels in this CSV file, which need not exist yet.",
	}
}

func (serveCommand) Help() string {
	return examples(
		"eigenpair serve sms.model --data messages.txt --labels labels.csv",
		"eigenpair serve shop.model --listen 127.0.0.1:9000",
	)
}

func (s *serveCommand) Run(c *console) error {
	if s.Data == "" {
		if err := s.refuseUnread(); err != nil {
			return err
		}
	}
	listener, err := listen(cmp.Or(s.Listen, defaultAddress))
	if err != nil {
		return err
	}
	return s.serve(c, listener, func(address string) error {
		return c.show(&reply.Serve{URL: address}, func(p *page) {
			p.line("Serving %s at %s", s.Model, address)
			p.line("Open that in a browser, or see %sopenapi.json. Ctrl-C stops it.", address)
		})
	})
}

// listen comes before any slow work, so that a bad address fails at once.
func listen(hostPort string) (net.Listener, error) {
	address, err := server.Address(hostPort, os.Getenv(tokenVariable))
	if err != nil {
		return nil, usage("%w", err)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// serve calls announce once the model is loaded, and answers until an interrupt.
func (s *serveCommand) serve(c *console, listener net.Listener, announce func(address string) error) error {
	defer listener.Close() //nolint:errcheck // it may be closed already
	answering, err := server.New(server.Options{
		Model:    s.Model,
		Labels:   s.Labels,
		On:       s.On,
		Layer:    s.Layer,
		Token:    os.Getenv(tokenVariable),
		Seed:     c.Seed,
		Describe: func(model *eigenpair.Model) (server.Data, error) { return s.describe(c, model) },
		Spell:    withFlags,
		Note:     c.note,
	})
	if _, isInput := errors.AsType[*fault.Error](err); isInput {
		return usage("%w", err)
	}
	if err != nil {
		return err
	}
	defer answering.Close()
	ctx, release := c.interruptible()
	defer release()
	if err := announce("http://" + listener.Addr().String() + "/"); err != nil {
		return err
	}
	return answering.Serve(ctx, listener)
}

// describe reads the data that shows a model's things.
func (s *serveCommand) describe(c *console, model *eigenpair.Model) (data server.Data, err error) {
	defer c.endProgress()
	switch {
	case s.Data == "":
		data.Pictures = s.pictures
	case model.Info().Kind == eigenpair.KindImages:
		data.Pictures, err = server.ReadPictures(c.ctx, s.Data, model, s.options(c))
	default:
		data.Captions, err = s.captions(c, model, s.On, s.dataFlags)
	}
	return data, err
}
