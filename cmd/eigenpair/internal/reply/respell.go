package reply

import (
	"reflect"
	"slices"
	"strings"
)

// Respell passes each of the library's messages in a reply through spell: those under the JSON keys notes and advice,
// at any depth. The reply is a pointer. Its lists of notes are replaced and not changed, since a model may share them.
func Respell(reply any, spell func(message string) string) { respell(reflect.ValueOf(reply), spell) }

func respell(value reflect.Value, spell func(string) string) {
	switch value.Kind() {
	case reflect.Pointer:
		respell(value.Elem(), spell)
	case reflect.Slice:
		for i := range value.Len() {
			respell(value.Index(i), spell)
		}
	case reflect.Struct:
		for field, content := range value.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case key == "-" || !field.IsExported():
			case key == "advice":
				content.SetString(spell(content.String()))
			case key == "notes":
				notes := slices.Clone(content.Interface().([]string))
				for i, note := range notes {
					notes[i] = spell(note)
				}
				content.Set(reflect.ValueOf(notes))
			default:
				respell(content, spell)
			}
		}
	}
}
