package setup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// at is a place in a document: keys and array indexes, from the top.
type at []string

func (a at) then(steps ...string) at { return slices.Concat(a, steps) }

// document is JSON, perhaps with comments, of which only the parts edited change.
// The first failure is kept, and then nothing is written.
type document struct {
	root hujson.Value
	err  error
}

// jsonFile is a settings file that we share with the user.
func jsonFile(path, what string, add, remove func(*document)) edit {
	with := func(change func(*document)) func(string) (string, error) {
		return func(old string) (string, error) {
			d, err := parse(old)
			if err != nil {
				return "", err
			}
			before := d.root.String()
			if change(d); d.root.String() == before {
				return old, d.err
			}
			return d.root.String(), d.err
		}
	}
	e := edit{path: path, what: what, add: with(add), remove: with(remove)}
	if ours, err := e.add(""); err == nil {
		e.byHand = "merge this in:\n" + strings.TrimSpace(ours)
	}
	return e
}

func parse(text string) (*document, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return &document{root: root}, nil
}

// peek reads a file for a look. One that cannot be read is taken as empty.
func peek(path string) *document {
	data, _ := os.ReadFile(path)
	d, err := parse(strings.TrimPrefix(string(data), byteOrderMark))
	if err != nil {
		d, _ = parse("")
	}
	return d
}

// find is nil if nothing is there.
func (d *document) find(place at) *hujson.Value {
	value := &d.root
	for _, step := range place {
		list := itemsOf(value)
		i := list.index(step)
		if i < 0 {
			return nil
		}
		value = list[i].value
	}
	return value
}

// get is the zero value if nothing of that type is there.
func get[T any](d *document, place at) (value T) {
	if found := d.find(place); found != nil {
		plain := found.Clone()
		plain.Standardize()
		_ = json.Unmarshal(plain.Pack(), &value)
	}
	return value
}

// set puts a value in place, making the objects above it. The step "-" appends to an array.
func (d *document) set(place at, value any) {
	parent, step := place[:len(place)-1], place[len(place)-1]
	container := d.find(parent)
	switch {
	case container == nil && step == "-":
		d.set(parent, []any{value})
		return
	case container == nil:
		d.set(parent, map[string]any{step: value})
		return
	}
	unit := d.indentUnit()
	indent := strings.Repeat(unit, len(place))
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, unit)
	var plain any
	d.err = cmp.Or(d.err, encoder.Encode(value), json.Unmarshal([]byte(text.String()), &plain))
	fresh, err := hujson.Parse([]byte(strings.TrimSpace(text.String())))
	switch old, kind := d.find(place), container.Value.Kind(); {
	case err != nil:
		d.err = cmp.Or(d.err, err)
	case old != nil:
		if !reflect.DeepEqual(get[any](d, place), plain) {
			old.Value = fresh.Value
		}
	case kind == '[' && step == "-", kind == '{' && step != "-":
		appendItem(container, step, fresh, indent, unit)
	default:
		d.err = cmp.Or(d.err, fmt.Errorf("%q has an unexpected form", strings.Join(parent, ".")))
	}
}

// unset removes a value, and the containers above it that this leaves empty.
func (d *document) unset(place at) {
	if len(place) == 0 || d.find(place) == nil {
		return
	}
	parent := place[:len(place)-1]
	container := d.find(parent)
	if empty := removeItem(container, itemsOf(container).index(place[len(place)-1])); empty {
		d.unset(parent)
	}
}

// indexes lists the places of an array's elements.
func (d *document) indexes(array at) []at {
	var places []at
	for i := range get[[]json.RawMessage](d, array) {
		places = append(places, array.then(strconv.Itoa(i)))
	}
	return places
}

func (d *document) indentUnit() string {
	if list := itemsOf(&d.root); len(list) > 0 {
		before := string(*list[0].before)
		if i := strings.LastIndexByte(before, '\n'); i >= 0 && strings.TrimSpace(before[i:]) == "" {
			return cmp.Or(before[i+1:], "  ")
		}
	}
	return "  "
}
