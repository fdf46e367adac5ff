package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

const jsonType = "application/json"

// A request is one that has passed the guard, with the model that answers it.
type request struct {
	*http.Request
	*snapshot
	ctx   context.Context // ends at the limit of time
	query url.Values
}

func parseQuery(raw string) (url.Values, error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return nil, malformed("the query cannot be read: %v", err)
	}
	return query, nil
}

// one returns a parameter that may be given once, or the empty string.
func (r *request) one(name string) (string, error) {
	if len(r.query[name]) > 1 {
		return "", malformed("%s is given more than once", name)
	}
	return r.query.Get(name), nil
}

// ids returns a parameter that may be repeated.
func (r *request) ids(name string, most int) ([]string, error) {
	ids := r.query[name]
	if len(ids) > most {
		return nil, fault.Limitf("%s is given %d times; the limit is %d", name, len(ids), most)
	}
	for _, id := range ids {
		if id == "" {
			return nil, malformed("%s is empty", name)
		}
	}
	return ids, nil
}

// count returns the parameter n, or 0 for the library's default.
func (r *request) count() (int, error) {
	text, err := r.one("n")
	if err != nil || !r.query.Has("n") {
		return 0, err
	}
	n, _ := strconv.Atoi(text) // 0 for what is no number, and the largest int for what is larger still
	switch {
	case n > maxN:
		return 0, fault.Limitf("n is %s; the limit is %d", text, maxN)
	case n < 1:
		return 0, malformed("n is %q; it must be a whole number from 1", text)
	}
	return n, nil
}

// chosenSide returns the parameter on, or else the server's own side.
func (r *request) chosenSide() (eigenpair.Side, error) {
	on, err := r.one("on")
	return cmp.Or(eigenpair.Side(on), r.shown.side), err
}

// body reads all of it.
func (r *request) body() ([]byte, error) {
	data, err := io.ReadAll(r.Body)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLong {
		return nil, refuse(http.StatusBadRequest, "the body did not arrive whole: %w", err)
	}
	return data, err
}

// decode reads one JSON object, all of whose keys must be known.
func decode(data []byte, into any) error {
	text := strings.TrimPrefix(string(data), "\uFEFF")
	if !utf8.ValidString(text) {
		return malformed("the body is not UTF-8; send JSON, or an image with its Content-Type")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return malformed("%s cannot be a JSON %s; /openapi.json shows its form",
			cmp.Or(wrong.Field, "the body"), wrong.Value)
	}
	if err != nil {
		return malformed("the body is not the JSON that /openapi.json describes: %v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return malformed("the body goes on after its JSON object")
	}
	return nil
}

// A refusal is an error that says which status it gets.
type refusal struct {
	error
	status int
}

func (r *refusal) Unwrap() error { return r.error }

func refuse(status int, format string, args ...any) error {
	return &refusal{fmt.Errorf(format, args...), status}
}

func malformed(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

// explain returns an error's status, and its message with options spelled as parameters or flags.
func (s *Server) explain(err error) (status int, message string) {
	message = fault.Respell(err.Error(), func(name, value string) string {
		if name == "On" {
			return strings.TrimSuffix("on="+value, "=")
		}
		return s.options.Spell("`" + strings.TrimSuffix(name+": "+value, ": ") + "`")
	})
	_, isPublicInput := errors.AsType[*eigenpair.InputError](err)
	_, isInput := errors.AsType[*fault.Error](err)
	_, tooLong := errors.AsType[*http.MaxBytesError](err)
	refused, isRefused := errors.AsType[*refusal](err)
	switch {
	case tooLong:
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d MiB", maxBody>>20)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusServiceUnavailable, fmt.Sprintf("the request took over the limit of %v", requestTime)
	case errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable, "the request was given up"
	case isRefused:
		return refused.status, message
	case errors.Is(err, eigenpair.ErrUnknownID):
		return http.StatusNotFound, message
	case errors.Is(err, eigenpair.ErrLimit):
		return http.StatusRequestEntityTooLarge, message
	case isInput, isPublicInput:
		return http.StatusBadRequest, message
	}
	return http.StatusInternalServerError, message
}

// A content is a reply that is sent as it is.
type content struct {
	mediaType string
	data      []byte
}

// respond sends a route's result or, if there is one, its error.
func (s *Server) respond(w http.ResponseWriter, result any, err error) {
	status := http.StatusOK
	sent, isContent := result.(*content)
	if busy, ok := errors.AsType[*pending](err); ok {
		status, result, err = http.StatusAccepted, busy, nil
	}
	if err == nil && !isContent {
		reply.Respell(result, s.options.Spell)
		sent, err = asJSON(result)
	}
	if err != nil {
		var message string
		if status, message = s.explain(err); status == http.StatusInternalServerError {
			s.note(message)
		}
		sent, _ = asJSON(&reply.Error{Error: message}) // any text can be encoded
	}
	w.Header().Set("Content-Type", sent.mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(sent.data)))
	w.WriteHeader(status)
	_, _ = w.Write(sent.data) // it fails only if the client has gone
}

// asJSON gives the bytes that a command prints with --json.
func asJSON(result any) (*content, error) {
	text, err := json.Marshal(result)
	return &content{jsonType, []byte(terminal.PrintableJSON(string(text)) + "\n")}, err
}
