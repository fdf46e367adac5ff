package server_test

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/server"
)

// A document is the part of OpenAPI that openapi.json uses.
type document struct {
	Paths map[string]map[string]struct {
		Parameters  []struct{ Name string }
		Security    []any
		RequestBody described
		Responses   map[string]described
	}
	Components struct {
		Responses map[string]described
		Schemas   map[string]schema
	}
}

type described struct {
	Ref     string `json:"$ref"`
	Content map[string]struct{ Schema schema }
}

type schema struct {
	Ref                  string `json:"$ref"`
	Type                 any    // a name, or a list of them
	Enum                 []any
	OneOf                []schema
	Items                *schema
	Properties           map[string]schema
	Required             []string
	AdditionalProperties any
}

func typesOf(value any) []any {
	switch value := value.(type) {
	case string:
		return []any{"string"}
	case bool:
		return []any{"boolean"}
	case []any:
		return []any{"array"}
	case map[string]any:
		return []any{"object"}
	case float64:
		if value == math.Trunc(value) {
			return []any{"number", "integer"}
		}
		return []any{"number"}
	}
	return []any{"null"}
}

// faults lists the ways in which a value breaks a schema.
func (d document) faults(s schema, value any, where string) (faults []string) {
	if s.Ref != "" {
		return d.faults(d.Components.Schemas[path.Base(s.Ref)], value, where)
	}
	fits := func(choice schema) bool { return d.faults(choice, value, where) == nil }
	if slices.ContainsFunc(s.OneOf, fits) {
		return nil
	}
	allowed, isList := s.Type.([]any)
	if !isList {
		allowed = []any{s.Type}
	}
	isAllowed := func(name any) bool { return slices.Contains(allowed, name) }
	if !slices.ContainsFunc(typesOf(value), isAllowed) || s.Enum != nil && !slices.Contains(s.Enum, value) {
		return []string{fmt.Sprintf("%s is %v", where, value)}
	}
	elements, _ := value.([]any)
	for _, element := range elements {
		faults = append(faults, d.faults(*s.Items, element, where+"[]")...)
	}
	object, isObject := value.(map[string]any)
	for _, key := range s.Required {
		if _, has := object[key]; isObject && !has {
			faults = append(faults, where+" lacks "+key)
		}
	}
	for key, content := range object {
		if property, known := s.Properties[key]; known {
			faults = append(faults, d.faults(property, content, where+"."+key)...)
		} else if s.AdditionalProperties == false {
			faults = append(faults, where+" has "+key)
		}
	}
	return faults
}

func (d document) checkReply(t *testing.T, request string, status int, reply string) {
	method, target, _ := strings.Cut(request, " ")
	target, _, _ = strings.Cut(target, "?")
	response := d.Paths[target][strings.ToLower(method)].Responses[strconv.Itoa(status)]
	if response.Ref != "" {
		response = d.Components.Responses[path.Base(response.Ref)]
	}
	if faults := d.faults(response.Content["application/json"].Schema, parse[any](reply), "the reply"); faults != nil {
		t.Errorf("%s %s with status %d is not as openapi.json says: %q", method, target, status, faults)
	}
}

func (d document) checkBody(t *testing.T, body string) {
	described := d.Paths["/v1/apply"]["post"].RequestBody.Content["application/json"].Schema
	if faults := d.faults(described, parse[any](body), "the body"); faults != nil {
		t.Errorf("the server takes a body that openapi.json does not: %q", faults)
	}
}

// The tests of the API check each reply and body against the document too.
func TestOpenAPIDescribesEveryRouteAndNoOther(t *testing.T) {
	withMessages(t, 30)
	s := serve(t, "serve text.model")
	api := parse[document](s.get("/openapi.json"))
	api.checkReply(t, "GET /healthz", http.StatusOK, s.get("/healthz"))
	parameters, public := server.Routes()
	maps.DeleteFunc(parameters, func(route string, _ []string) bool {
		return strings.Contains(route, " /ui/") || route == "GET /{$}"
	})
	for target, methods := range api.Paths {
		for method, operation := range methods {
			route := strings.ToUpper(method) + " " + target
			var names []string
			for _, parameter := range operation.Parameters {
				names = append(names, parameter.Name)
			}
			taken, exists := parameters[route]
			if !exists || !slices.Equal(names, taken) || public[route] != (operation.Security != nil) {
				t.Errorf("%s is described with %q; it exists: %t, with %q", route, names, exists, taken)
			}
			delete(parameters, route)
		}
	}
	if len(parameters) > 0 {
		t.Errorf("not described: %v", parameters)
	}
}
